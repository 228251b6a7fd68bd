"""A cell's typed value, and the text that Excel shows for it."""

import datetime
import functools
import re
from contextlib import suppress
from typing import Any, Literal

from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import CALENDAR_MAC_1904, from_excel, to_excel
from openpyxl.utils.escape import unescape
from xlfmt import format_value

from pagelm._documents.document import Cell, cell_text

_Kind = Literal["general", "code", "amount", "day", "moment", "part of a date", "duration"]
_LITERALS = re.compile(r'"[^"]*"|\\.|\[[^]]*\]|[_*].')
# Leading zeros, or digits in groups, as in 00000 and (###) ###-####. But # ##0 groups thousands.
_CODE = re.compile(r"(?!.*# ##0)[^.,%/E]*(00|[0#][ -]+[0#])[^.,%/E]*")


def read_cell(value: Any, form: str, epoch: datetime.datetime) -> tuple[Cell, str]:
    """`value` is what the file holds, and `form` is its number format."""
    if isinstance(value, str):
        text = str(unescape(value))
        return text or None, _shown(text, form, epoch) if "@" in form and form != "@" else text
    if isinstance(value, bool):
        return value, cell_text(value)
    kind = _kind(form)
    if not isinstance(value, int | float):  # Strict Open XML spells its dates out.
        value, kind = to_excel(value, epoch), kind if is_date_format(form) else "moment"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)  # Some programs write 7 as 7.0.
    if kind == "general":  # Excel rounds it to the column's width, which says nothing.
        return value, cell_text(value)
    if kind in ("code", "amount"):
        shown = _shown(value, form, epoch)
        if value < 0 and re.search("[1-9]", shown) and shown == _shown(-value, form, epoch):
            shown = f"-{shown}"  # Only its colour says so.
        return shown if kind == "code" and type(value) is int and value >= 0 else value, shown
    try:
        moment = from_excel(value, epoch, timedelta=kind == "duration")
    except (OverflowError, ValueError):
        return value, cell_text(value)
    if kind == "day" and isinstance(moment, datetime.datetime) and type(value) is int:
        moment = moment.date()
    # A whole date is in ISO form: what Excel shows depends on the computer, and may be ambiguous.
    is_whole = kind in ("day", "moment") or value < 0
    return moment, cell_text(moment) if is_whole else _shown(value, form, epoch)


@functools.lru_cache(maxsize=256)
def _kind(form: str) -> _Kind:
    marks = _LITERALS.sub("", re.sub(r"\\([ -])", r"\1", form))
    if form.lower() in ("general", "@", "g/標準"):
        return "general"
    if is_timedelta_format(form):
        return "duration"
    if not is_date_format(form):
        return "code" if _CODE.fullmatch(marks) else "amount"
    if not {"d", "y"} <= set(marks.lower()):
        return "part of a date"
    return "moment" if "h" in marks.lower() else "day"


def _shown(value: float | str, form: str, epoch: datetime.datetime) -> str:
    with suppress(ArithmeticError, ValueError):
        return " ".join(format_value(value, form, date1904=epoch == CALENDAR_MAC_1904).split())
    return cell_text(value)
