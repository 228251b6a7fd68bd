"""Numbers, dates and words as texts spell them, read under one policy, and where each stands.

`find_*` gives every value in a text, and `read_*` the value that a whole cell is. Both take the
`Conventions` that settle what the text leaves open, which `conventions_of_*` derive.
"""

from .cells import read_date, read_integer, read_number, read_time
from .conventions import conventions_of_column, conventions_of_examples, conventions_of_text
from .dates import find_dates
from .locating import locate, quotable
from .mentions import Conventions, NumberMention, Odds
from .numbers import find_numbers
from .placing import place
from .text_index import TextIndex
from .times import find_times
from .typed import Typed, typed_date, typed_number

__all__ = [
    "Conventions",
    "NumberMention",
    "Odds",
    "TextIndex",
    "Typed",
    "conventions_of_column",
    "conventions_of_examples",
    "conventions_of_text",
    "find_dates",
    "find_numbers",
    "find_times",
    "locate",
    "place",
    "quotable",
    "read_date",
    "read_integer",
    "read_number",
    "read_time",
    "typed_date",
    "typed_number",
]
