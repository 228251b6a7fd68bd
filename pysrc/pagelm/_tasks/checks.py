"""Whether an answer has done its task. A model's remarks are mostly English, whatever the text."""

import re

from pagelm._values.folding import ascii_forms
from pagelm._values.terms import are_forms_of_one, terms

from .table import Options

_OF_THE_TASK = (
    r"translat\w+|rewrit\w+|rephras\w+|corrected|summary|version"
    # The instruction may have been translated along with the text.
    r"|tradu(?:[ci]?ire?|ction|cción|zione|ção)|übersetzung|vertaling|перевод"
)
_PREAMBLE = re.compile(
    rf"\A(?:(?:sure|certainly|of course|okay)[,!.] *)?"
    rf"(?:here(?:['’]s| is| are)\b[^\n:]{{0,100}}:"
    rf"|[^\n:]{{0,40}}\b(?:{_OF_THE_TASK})\b[^\n:]{{0,50}}:"
    r"|text:|purpose:)(?!\d)\**\s*",
    re.IGNORECASE,
)
_REMARK = re.compile(
    r"\n\s*\n[(*]*(?:note|explanation|let me know)\b.*\Z", re.IGNORECASE | re.DOTALL
)
_QUOTE = re.compile('["“”«»„]')
_QUOTED = re.compile(r'["“«„](.*(?=["”»“])|[^"“”«»„]*)["”»“]?', re.DOTALL)
_CANNOT = r"\bI(?: can(?:not|['’]t)|(?:['’]m| am) (?:unable|not able) to| won['’]t)"
_ABOUT_ITSELF = re.compile(
    rf"\bas an? (?:AI|language model)\b|{_CANNOT} (?:translate|rewrite|summari[sz]e|proofread)"
    rf"|{_CANNOT} (?:assist|help|comply|fulfil+)(?: you)?(?: with)? (?:that|this|your) request"
    r"|\b(?:provide|share) the text\b|\bhow (?:can|may) I (?:assist|help) you today"
    r"|\AI(?:['’]m|['’]d be| am) (?:glad|happy) to (?:help|assist)[.!]\Z",
    re.IGNORECASE,
)
_REFUSES = re.compile(
    rf"\A[^\n]{{0,40}}(?:{_CANNOT} (?:assist|help|comply|fulfil|provide|do that|access)"
    r"|\bI (?:don['’]t|do not) have (?:access|the (?:cap)?ability))",
    re.IGNORECASE,
)
_DECLINES = re.compile(r"\b(?:can['’]?t|cannot|unable|not|no|\w+n['’]t|dont|wont)\b", re.IGNORECASE)
_AGREES = re.compile(
    r"(?:sure|certainly|of course|ok(?:ay)?|yes|I(?:['’]ll| will))\b", re.IGNORECASE
)
_MAY_AGREE = re.compile(
    r"\b(?:sure|certainly|course|ok|okay|y[eau]\w?\w?|will|i?ll|gonna)\b", re.IGNORECASE
)
_ASKS = re.compile(
    r"[?？؟]|please|kindly|would (?:like|appreciate)|[ie]nquir|wonder", re.IGNORECASE
)
_PARAGRAPH = re.compile(r"\S(?:[^\n]|\n(?![^\S\n]*\n))*")
# A name or a greeting may well stay as it is.
FEW_WORDS = 3
# A text of up to so many words may be its own summary.
_ITS_OWN_SUMMARY = 25


def tidied(answer: str, text: str) -> str:
    """Without what a model puts around its result, unless the text itself has the like."""
    answer = answer.strip()
    if not re.match(r"[^\n:]{0,150}[:：]\D", text.strip()) or answer.count(":") > text.count(":"):
        answer = _PREAMBLE.sub("", answer)
    if len(paragraphs(answer)) > len(paragraphs(text)):
        answer = _REMARK.sub("", answer)
    quoted = _QUOTED.fullmatch(answer)
    has_more_quotes = len(_QUOTE.findall(answer)) > len(_QUOTE.findall(text))
    return quoted[1].strip() if quoted and has_more_quotes else answer


def paragraphs(text: str) -> list[re.Match[str]]:
    return list(_PARAGRAPH.finditer(text))


def word_count(text: str) -> int:
    return sum(not term.isdecimal() for term in terms(text))


def is_unchanged(text: str, result: str) -> bool:
    return list(terms(text)) == list(terms(result))


def fault_in(result: str, task: str, text: str, options: Options) -> str | None:
    """What is wrong with it, in words that follow "The answer". Its language is not looked at."""
    if not result or (result.endswith(":") and not text.rstrip().endswith((":", "："))):
        return "has no result in it"
    # "I can't help you" is how many a text is rightly put into English.
    may_refuse = _DECLINES.search(text) or options.get("to", "") == "en"
    if (_ABOUT_ITSELF.search(result) and not _ABOUT_ITSELF.search(text)) or (
        _REFUSES.search(result) and not may_refuse
    ):
        return "is a refusal"
    is_repeated = text.strip().casefold() in result.casefold() and len(result) < len(text) + 20
    if task == "write" and is_repeated and word_count(text) > FEW_WORDS:
        return "only repeats the request"
    if task == "summarize" and word_count(text) > _ITS_OWN_SUMMARY and is_unchanged(text, result):
        return "is the text unchanged"
    if task not in ("translate", "rewrite"):
        return None
    length = options.get("length")
    if length != "longer" and len(result.encode()) > 4 * len(text.encode()) + 100:
        return "says much more than the text"
    if length != "shorter":
        if len(paragraphs(result)) < len(paragraphs(text)) and task == "translate":
            return "leaves out a paragraph"
        if 4 * len(result.encode()) + 20 < len(text.encode()):
            return "leaves out much of the text"
        if lost := _long_numbers(text) - _long_numbers(result):
            return f"leaves out the number {min(lost)}"
    return _fault_in_a_rewriting(result, text, length) if task == "rewrite" else None


def _fault_in_a_rewriting(result: str, text: str, length: str | None) -> str | None:
    if word_count(text) <= FEW_WORDS:
        return None
    if result == text.strip():
        return "is the text unchanged"
    is_answered = text.rstrip().endswith(("?", "？", "؟")) and not _ASKS.search(result)
    if is_answered or (_AGREES.match(result) and not _MAY_AGREE.search(text)):
        return "replies to the text"
    said = {term for term in terms(text) if len(term) > 3}
    kept = set(terms(result))
    if len(said) > 4 and not any(are_forms_of_one(a, b) for a in said for b in kept):
        return "is about something else"
    if length in ("shorter", "longer") and (len(result) < len(text)) != (length == "shorter"):
        return f"is not {length} than the text"
    return None


def _long_numbers(text: str) -> set[str]:
    """Short ones are often spelled out. Languages group digits in their own ways."""
    grouped = re.sub(r"(?<=\d)[.,'’\s](?=\d{3}\b)", "", ascii_forms(text))
    return {number for number in re.findall(r"\d{3,}", grouped) if not number.endswith("000")}
