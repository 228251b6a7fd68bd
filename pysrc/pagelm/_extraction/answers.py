"""What a question about documents gives back."""

from dataclasses import dataclass, field

from pagelm._core.results import Usage
from pagelm._core.spans import Span
from pagelm._documents.document import Document


@dataclass(frozen=True)
class Citation:
    """A passage that the model read for an answer.

    Attributes:
        document: The one that it is in. A plain string has become a `Document` without a name.
        span: Its place in that document.

    Example:
        >>> Citation(pagelm.Document("Rent: 900"), pagelm.Span(0, 4)).text
        'Rent'
    """

    document: Document
    span: Span

    @property
    def text(self) -> str:
        """The passage, as the document has it."""
        return self.document[self.span.start : self.span.end]

    @property
    def page(self) -> int | None:
        """The page that it is on, counted from 1. None if the format has no pages."""
        return self.document.page_of(self.span)


@dataclass(frozen=True)
class Answer:
    """What documents say about a question.

    Attributes:
        text: The answer. None if the passages that were read do not have one.
        citations: The passages that it rests on, the best first. Empty if `text` is None.
        read: Every passage that the model read. Nothing else can be in the answer.
        usage: What the model read and wrote.

    Example:
        >>> answer = await model.ask("When is it due?", document)
        >>> pages = [citation.page for citation in answer.citations]
    """

    text: str | None
    citations: tuple[Citation, ...] = ()
    read: tuple[Citation, ...] = field(default=(), repr=False)
    usage: Usage = field(default_factory=Usage, repr=False)
