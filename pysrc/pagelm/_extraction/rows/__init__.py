"""Lists of records: code finds the rows, the model says which column is which field, and code
copies the cells.

`listings` turns a document's tables into rows under their headings, and `totals` sets apart those
that are no records. `mapping` gives each of the `fields` one of a row's `sources`, by the `lessons`
that examples and the model's answers give. `copying` then reads every row. Records that stand in no
table are `prose`, which the model reads entry by entry. `unused` has what looks like a record and
gave none, and `finder` puts these steps together.
"""

from .finder import RowFinder
from .found import Found, Gathered

__all__ = ["Found", "Gathered", "RowFinder"]
