"""Errors in a visitor's words. The library words them for a programmer."""

import re

from pagelm import ContextOverflowError, PagelmError

_CODE = (
    r"fallback=True|model\.load\(\)|resume\(\)|extract_all\(\)|get_model\(|max_repairs"
    r"|capabilities\.\w|pagelm\.MemoryStore"
)
# From the start of the clause that names code to the end of its sentence.
_CODE_ADVICE = re.compile(
    rf"(?:, or|\.) (?:(?!, or |\. ).)*?(?:{_CODE}).*?(?=\. |\.$)| \(the `\w+` option\)"
)


def explain(error: BaseException) -> str:
    if isinstance(error, ContextOverflowError) and error.requested and error.window:
        return (
            f"The text is too long: it needs {error.requested:,} tokens, and this model has room "
            f"for {error.window:,}. Shorten it."
        )
    if isinstance(error, PagelmError):
        return re.sub(
            r"^Conversation '[^']*'", "This conversation", without_code_advice(str(error))
        )
    return f"{type(error).__name__}: {error}"


def without_code_advice(message: str) -> str:
    """A visitor cannot pass an option or call a function, and has a button for it."""
    return _CODE_ADVICE.sub("", message)
