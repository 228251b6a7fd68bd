"""What the visitor is writing: a new message, or an edit with a new one set aside."""

from collections.abc import Sequence
from dataclasses import replace

from pagelm import Conversation, Document, InputError, Message
from pagelm.ui._base.html import chip, join, tag
from pagelm.ui._base.view import Action, View
from pagelm.ui._frame.attachments import AttachmentsView

from .kept_draft import KeptDraft, Unsent
from .writing import Edit, Writing, media_of, without


class Composer(View):
    """Nothing in it is lost unless the visitor discards it, and it outlasts a reload.

    Documents stay after a message is sent, so that the next one is about them too.
    """

    def __init__(self, owner: View, attachments: AttachmentsView) -> None:
        super().__init__(owner["composer"])
        self.edit: Edit | None = None
        self.sending = Writing()  # taken from the box, and not in the history yet
        self._sending_at = 0
        self._owner = owner
        self._attachments = attachments
        self._documents: list[Document] = []
        self._asked_about: list[Document] = []  # the history has these, so the draft need not
        self._set_aside = Writing()
        self._kept: KeptDraft | None = None
        self._unshown: Unsent | None = None
        self._invitation = self["input"].placeholder
        self.on_close.callback(self._show_documents, [])
        for kind in ("input", "change"):  # a change of the attachments is one of the box
            self.listen(self["input"], kind, lambda _: self.save())

    @property
    def writing(self) -> Writing:
        return Writing(self["input"].value, self._attachments.files, self._documents, self.edit)

    def report(self, error: BaseException) -> None:
        self._owner.report(error)

    def add_documents(self, documents: list[Document]) -> None:
        self._show(replace(self.writing + Writing(documents=documents), edit=self.edit))
        self["input"].focus()

    def on_remove_document(self, action: Action) -> None:
        others = [each for n, each in enumerate(self._documents) if n != int(action.key)]
        self._show(replace(self.writing, documents=others))
        self["input"].focus()

    def begin_edit(self, index: int, chat: Conversation) -> None:
        history = chat.messages
        earlier = self.edit and history[self.edit.index : self.edit.index + 1]
        if not earlier or earlier[0].text != self.writing.text:
            self._set_aside += self.writing
        prompt, edit = history[index], Edit.of(index, history)
        self._show(Writing(prompt.text, media_of(prompt), chat.documents_of(index), edit))

    def discard(self) -> None:
        """Empty the box, or end the edit and bring back what was set aside."""
        self._show(self._take_set_aside())

    def catch_up(self, history: Sequence[Message]) -> bool:
        """Base the edit on `history`, and say whether that is news."""
        before, self.edit = self.edit, self.edit and Edit.of(self.edit.index, history)
        return before != self.edit

    def follow(self, history: Sequence[Message]) -> None:
        """An edit of a prompt that is gone becomes a new message, or is deleted with the rest."""
        if self.edit and not history:
            self.discard()
        elif self.edit and not self.edit.fits(history):
            self._show(self.writing + self._take_set_aside())

    def take(self, history: Sequence[Message]) -> Writing:
        self.sending = self.writing
        self._sending_at = self.edit.index if self.edit else len(history)
        self._show(Writing(documents=self._documents) + self._take_set_aside())
        return self.sending

    def sent(self) -> None:
        if self.sending:
            self._asked_about, self.sending = self.sending.documents, Writing()
            self.save()

    def give_back(self, unsent: Writing, *, as_edit: bool) -> None:
        """Also after `sent()`: a prompt that proves too long is taken out of the history again."""
        self.sending, self._asked_about = Writing(), []
        if unsent.edit and as_edit:
            self._set_aside += self.writing
            self._show(unsent)
        else:
            self._show(unsent + self.writing)

    def leave(self) -> None:
        """An edit and the documents asked about stay with their conversation. The rest goes on."""
        kept, self._kept = self._kept, None
        if kept and not self._unshown:
            stays = self.edit and kept.exists  # or its conversation has just been deleted
            self._keep(kept, Unsent(edit=self.writing) if stays else Unsent())
        going = self._take_set_aside() if self.edit else self.writing
        self._show(replace(going, documents=without(going.documents, self._asked_about)))
        self._asked_about, self._unshown = [], None

    async def open(self, key: str | None, chat: Conversation) -> None:
        """Read what is stored under `key`. It is not in the box before `bring_back()`."""
        history = chat.messages
        kept = KeptDraft(key) if key else None
        unshown, lost = await kept.read(history) if kept else (Unsent(), [])
        self._kept, self._unshown = kept, unshown
        prompts = (at for at in reversed(range(len(history))) if history[at].role == "user")
        if (last := next(prompts, None)) is not None:
            self._asked_about = chat.documents_of(last)
        if lost:
            self.report(InputError(f"{', '.join(lost)} could not be kept. Add it again."))

    def bring_back(self, history: Sequence[Message]) -> None:
        unsent, self._unshown = self._unshown, None
        if not unsent:
            return
        new = (
            unsent.new if unsent.new.text not in self.writing.text else replace(unsent.new, text="")
        )
        self._show(Writing(documents=self._asked_about) + new + self.writing)
        if unsent.edit.edit:
            self._set_aside += self.writing
            self._show(unsent.edit)
            self.follow(history)

    def save(self) -> None:
        if not self._kept or self._unshown:
            return
        new = self._set_aside if self.edit else self.writing
        new = replace(new, documents=without(new.documents, self._asked_about))
        sending = self.sending if self.sending.edit else replace(self.sending, documents=[])
        edit = self.writing if self.edit else Writing()
        self._keep(self._kept, Unsent(new, edit, sending, self._sending_at))

    def _keep(self, kept: KeptDraft, unsent: Unsent) -> None:
        kept.write_text(unsent)
        if not self.closed:
            self.act(kept.write_files(unsent))

    def _take_set_aside(self) -> Writing:
        set_aside, self._set_aside = self._set_aside, Writing()
        return set_aside

    def _show(self, writing: Writing) -> None:
        self["input"].value, self.edit = writing.text, writing.edit
        self["editing"].hidden = writing.edit is None
        self._show_documents(writing.documents)
        self._attachments.replace(list(writing.files))

    def _show_documents(self, documents: list[Document]) -> None:
        self._documents = documents
        chips = [chip(each.name, "remove_document", n) for n, each in enumerate(documents)]
        self["documents"].innerHTML = join(tag("span.hint", "Answers come from"), chips)
        self["documents"].hidden = not chips
        self["input"].placeholder = "Ask a question" if chips else self._invitation
