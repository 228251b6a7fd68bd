"""Finding the JSON value in a model's reply.

The reply's reasoning is dropped. What is left is prose, code fences, and objects and arrays. Each
outermost object or array, and each fence that holds JSON, is a candidate. The answer is the one
candidate that fits. JSON that is broken or cut off spoils the whole reply, since it may be the
answer that was meant.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..errors import OutputError, Problem
from .reasoning import without_reasoning
from .strict_json import NumberTooLargeError, encoded, strict_json
from .values import identity

MAX_OUTPUT_BYTES = 1024 * 1024

_STRING = r'"(?:[^"\\]++|\\.)*+'
_SCALAR = rf'{_STRING}"|-?[0-9][0-9.eE+-]*(?<!\.)|true|false|null'
_STRUCTURE = re.compile(rf'{_STRING}"?|[\[\]{{}}]', re.DOTALL)
# Brackets around words, as in "[see below]", are part of a sentence.
_WORDS = r'\[(?!true|false|null|NaN|Infinity)[^\W\d][^\[\]{}"]*+\]|\{\w++\}'
# So are those without a partner in "[0, 5)", "(0, 5]" and "`{`".
_BOUNDS = r"[-+\w.∞]++, ?[-+\w.∞]++"
_UNPAIRED = rf"\[{_BOUNDS}\)|\({_BOUNDS}\]|(?<!`)`[\[\]{{}}]`"
_LANDMARK = re.compile(
    rf"(?P<words>{_WORDS}|{_UNPAIRED})|(?P<bracket>[\[\]{{}}])"
    r"|(?P<fence>`{3,}+|(?<![^\n])~{3,}+)"
    r"(?P<language>(?i:json[c5]?(?![a-z])|[a-z][\w+#-]*+(?=[ \t]*+\r?\n)))?"
)
_FENCED_JSON = re.compile(rf'(?:{_STRING}"|[^`~])*+')  # a string may hold a fence
_MEANT_AS_JSON = re.compile(r"""\s*+(?:\{\s*+(?:["'{]|\w++\s*+:)|\[\s*+["'\[{])""")

# Prose has brackets that happen to be JSON: "see [1]", "in [0, 1]", "- [ ] milk", 'row["id"]'.
_ALSO_PROSE = re.compile(r"\[[-0-9.,\s]*+\]|\[\[[0-9]++\]\]|\{\s*+\}")
_SUBSCRIPTED = re.compile(r"[A-Za-z0-9_]\Z")
_INTRODUCED = re.compile(r"(?:\n|[:：=!`]|\b(?:is|are))[ \t*`]*+\Z")
# Only the label tells "Sources: [1, 2]" from "Sizes: [1, 2]".
_CITING = (
    r"(?:see(?: also)?|cf\.|cited|bibliography|further reading|according to"
    r"|(?:source|ref|reference|citation|(?:foot|end)note)(?:s|\(s\))?\.?(?: used| consulted)?)"
)
_CITES = re.compile(
    rf"(?:\b{_CITING}[* ]*+[:：]|^[#* ]*+{_CITING}[* \r]*+\n)[\s*`]*+"
    r"(?P<others>(?:\[[0-9]++\][^\n\[]*+\n)*+)\Z",
    re.IGNORECASE | re.MULTILINE,
)
_LONGEST_LEAD = 200
_AS_SUBJECT = re.compile(r",? ++(?!(?:is|are)\b)[a-z]|['’]s\b")
_CONCLUDED = re.compile(r"[ \t*]*+(?:`|[.!。]?[ \t\r]*+$|[.!] )", re.MULTILINE)
_ANSWER = re.compile(rf"(?::|\bis |\n)[ \t]*+({_SCALAR})[ \t]*+\.?\r?$", re.MULTILINE)

_MEMBER_BEFORE = re.compile(r'(?:^|,)[ \t]*+"[^"\n]*+"\s*+:\s*+\Z', re.MULTILINE)
_VALUE_BEFORE = re.compile(rf"(?:{_SCALAR})\s*+,?\s*+")
_VALUE_AFTER = re.compile(rf'\s*+(?:,\s*+(?:["{{\[]|\Z)|,?\s*+(?:{_SCALAR})\s*+\Z)')


class _Stretch(NamedTuple):
    """A part of a reply that is not plain prose. `source` is its text, without any fence."""

    start: int
    end: int
    source: str
    is_candidate: bool


def read_json(text: str) -> Any:
    """The one complete value in `text`; or an OutputError."""
    return _answer(text, lambda source: True)[1]


def find_json(text: str, fits: Callable[[str], bool]) -> str:
    """The text of the one value that `fits`, or of the longest if none does; or an OutputError."""
    return _answer(text, fits)[0]


def read_partial(text: str) -> tuple[Any] | None:
    """The value so far, in a tuple since it may be null; or None if there is none yet."""
    text = without_reasoning(text).lstrip()
    if not text.startswith('"'):
        text = text[_unfinished_start(text) :]
    try:
        return (strict_json(text, partial=True),)
    except ValueError:
        return None


def _unfinished_start(text: str) -> int:
    start = position = 0
    while mark := _LANDMARK.search(text, position):
        position = mark.end()
        if mark["fence"]:
            start = position
            if mark["language"] and not _holds_json(mark):
                end = text.find(mark["fence"], position)
                start = position = len(text) if end < 0 else end + len(mark["fence"])
            if text[start : start + 9].lstrip().startswith('"'):
                break
        elif mark["bracket"]:
            prose = _ALSO_PROSE.match(text, mark.start())
            if not prose or _is_given(text, *prose.span()):
                return mark.start()
            position = prose.end()
    return start


def _answer(text: str, fits: Callable[[str], bool]) -> tuple[str, Any]:
    try:
        if len(text) > MAX_OUTPUT_BYTES or len(encoded(text)) > MAX_OUTPUT_BYTES:
            raise ValueError("it is longer than the limit of 1 MB")
        return _choose(without_reasoning(text.removeprefix("\ufeff")).strip(), fits)
    except NumberTooLargeError as error:
        problem = Problem(error.pointer, str(error))
    except ValueError as error:
        problem = Problem("", f"the reply is not one complete JSON value: {error}")
    raise OutputError(
        f"The model's answer cannot be read ({problem}).", raw=text, problems=[problem]
    )


def _choose(text: str, fits: Callable[[str], bool]) -> tuple[str, Any]:
    if not text:
        raise ValueError("it is empty, or only reasoning")
    if re.fullmatch(_SCALAR, text):
        return text, strict_json(text)
    stretches = list(_stretches(text))
    sources = [each.source for each in stretches if each.is_candidate]
    values = {source: strict_json(source) for source in sources or [_scalar(text, stretches)]}
    if len(stretches) <= 1:
        return values.popitem()
    fitting = {identity(value): source for source, value in values.items() if fits(source)}
    chosen = max(fitting.values() or values, key=len)
    rivals = _rivals(text, stretches, chosen) if isinstance(values[chosen], list) else ()
    if len(fitting) > 1 or any(
        identity(strict_json(rival)) not in fitting and fits(rival) for rival in rivals
    ):
        raise ValueError("more JSON follows the first value")
    return chosen, values[chosen]


def _rivals(text: str, stretches: list[_Stretch], chosen: str) -> set[str]:
    """The lists in the prose that may be second thoughts, as in "[1, 2], or maybe [3]"."""
    end = next(each.end for each in stretches if each.is_candidate and each.source == chosen)
    line_end = (text + "\n").index("\n", end)
    return {
        each.source
        for each in stretches
        if ("," in each.source or end <= each.start < line_end)
        and _ALSO_PROSE.fullmatch(each.source)
        and _is_json(each.source)
    }


def _scalar(text: str, stretches: list[_Stretch]) -> str:
    """A number in a sentence is no answer unless it is given as one, and has no rival."""
    starts, ends = [0, *(each.end for each in stretches)], [each.start for each in stretches]
    prose = " ".join(text[start:end] for start, end in zip(starts, [*ends, None], strict=True))
    answer = _ANSWER.search(prose)
    if answer is None:
        raise ValueError("it holds no JSON that is given as the answer")
    rest = prose[: answer.start()] + prose[answer.end() :]
    if re.search(r'["0-9]|\b(?:true|false|null)\b', rest):
        raise ValueError("it holds more than one value")
    return answer[1]


def _stretches(text: str) -> Iterator[_Stretch]:
    """Each fence, and each outermost object or array. What is inside one is never a candidate."""
    position = prose_start = 0
    while mark := _LANDMARK.search(text, position):
        position = mark.end()
        if mark["words"]:
            continue
        stretch = _fence(text, mark) if mark["fence"] else _container(text, mark, prose_start)
        if stretch:
            position = prose_start = stretch.end
            yield stretch


def _fence(text: str, mark: re.Match[str]) -> _Stretch | None:
    """None if it is never closed."""
    body = _FENCED_JSON.match(text, mark.end())
    assert body
    may_be_json = text.startswith(mark["fence"], body.end())
    end = body.end() if may_be_json and _is_json(body[0]) else text.find(mark["fence"], mark.end())
    if end < 0:
        return None
    source = text[mark.end() : end].strip()
    is_meant = _holds_json(mark) if mark["language"] else bool(_MEANT_AS_JSON.match(source))
    return _Stretch(mark.start(), end + len(mark["fence"]), source, is_meant or _is_json(source))


def _container(text: str, mark: re.Match[str], prose_start: int) -> _Stretch:
    start, end = mark.start(), _container_end(text, mark)
    source, before = text[start:end], text[prose_start:start]
    is_in_a_string = prose_start == 0 and before.startswith('"') and before.count('"') % 2
    if is_in_a_string or _MEMBER_BEFORE.search(before):
        raise ValueError("it is only a part of one")
    if prose_start == 0 and _VALUE_BEFORE.fullmatch(before):
        raise ValueError("more JSON follows the first value")
    if source[0] == "[" and _SUBSCRIPTED.search(before[-1:]) and not before.endswith("json"):
        is_candidate = "," in source and bool(_MEANT_AS_JSON.match(source))
    elif _ALSO_PROSE.fullmatch(source):
        is_candidate = _is_given(text, start, end)
    else:
        is_whole_reply = len(source) == len(text)
        is_candidate = is_whole_reply or bool(_MEANT_AS_JSON.match(source)) or _is_json(source)
    if is_candidate and _VALUE_AFTER.match(text, end):
        raise ValueError("more JSON follows the first value")
    return _Stretch(start, end, source, is_candidate)


def _container_end(text: str, mark: re.Match[str]) -> int:
    if mark[0] in "]}":
        raise ValueError(f"a {mark[0]} closes nothing")
    depth = 1
    for token in _STRUCTURE.finditer(text, mark.end()):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth == 0:
            return token.end()
    raise ValueError("it is cut off before its end")


def _is_given(text: str, start: int, end: int) -> bool:
    """Whether brackets that could be prose are set apart as the answer."""
    before = text[start - _LONGEST_LEAD : start] if start > _LONGEST_LEAD else "\n" + text[:start]
    lead = _INTRODUCED.search(before[-20:].removesuffix("json").removesuffix("json "))
    if lead is None:
        return False
    has_commas, cites = "," in text[start:end], _CITES.search(before)
    if cites and not (cites["others"] and has_commas):
        return False
    # "[1] says nothing" begins a sentence, and nothing before it announces an answer.
    if lead[0][0] in "!\n" and "`" not in lead[0] and _AS_SUBJECT.match(text, end):
        return False
    # "[1] Smith, 2020" begins a line too, and "Sources: [1] Smith" has a colon.
    return has_commas or "!" in lead[0] or bool(_CONCLUDED.match(text, end))


def _holds_json(fence: re.Match[str]) -> bool:
    return fence["language"].lower().startswith("json")


def _is_json(source: str) -> bool:
    try:
        strict_json(source)
    except ValueError as error:
        return isinstance(error, NumberTooLargeError)
    return True
