"""What a docstring in Google's, NumPy's, Sphinx's or Epydoc's style says of each parameter."""

import contextlib
import re

_HEADING = re.compile(r"^(\w[\w ]*):[ \t]*$", re.MULTILINE)
_NOT_PARAMETERS = ("return", "yield", "raise", "example", "note")
# Under Google's headings, a line that names no parameter goes on with the one before it.
_CONTINUATION = re.compile(r"^(?= ++(?![*\w]+ ?(?:\(.*\))? ?:(?:\s|$))\S)", re.MULTILINE)
# docstring_parser gives up on a whole docstring at a type with spaces, as in `dict[str, int]`.
_SPHINX_TYPE = re.compile(r"^(:param )[^:\n]+ (?=\w+:)", re.MULTILINE)


def without_parameters(docstring: str, names: set[str]) -> str:
    """`docstring` without the entries for `names`, and the lines that go on from them."""
    if not names:
        return docstring
    name = f"(?:{'|'.join(map(re.escape, sorted(names)))})"
    entry = rf"[:@](?:param|type) (?:[^:\n]+ )?{name}:|{name} ?(?:\(.*\))? ?:"
    return re.sub(rf"\n( *)(?:{entry}).*(?:\n+\1 .*)*", "", docstring)


def parameter_descriptions(docstring: str) -> dict[str, str]:
    # Most pages have no tools, and should not wait for this.
    from docstring_parser import ParseError, epydoc, google, numpydoc, rest

    attempts = [
        (numpydoc.parse, docstring),
        (rest.parse, _SPHINX_TYPE.sub(r"\1", docstring)),
        (epydoc.parse, docstring),
    ]
    # One heading at a time, so that free text under another does no harm.
    for heading in _HEADING.findall(docstring):
        if not heading.lower().startswith(_NOT_PARAMETERS):
            section = google.Section(heading, "param", google.SectionType.MULTIPLE)
            parser = google.GoogleParser([section])
            attempts.append((parser.parse, "\n" + _CONTINUATION.sub("    ", docstring)))
    descriptions: dict[str, str] = {}
    for parse, text in attempts:
        with contextlib.suppress(ParseError):
            for parameter in parse(text).params:
                for name in parameter.arg_name.split(","):  # NumPy's "x, y : float"
                    words = (parameter.description or "").split()
                    descriptions.setdefault(name.strip(), " ".join(words))
    return descriptions
