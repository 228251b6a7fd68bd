import json

import pytest

from pagelm import InputError
from pagelm._app.schema_editor.field_sets import FieldSet, exported, imported

FIELDS = FieldSet({"properties": {"n": {"type": "integer"}}}, [("Zwölf", {"n": 12})])
FILE = json.loads(exported("Counts", FIELDS))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_exported_fields_come_back(encoding):
    assert imported("a.json", exported("Counts", FIELDS).encode(encoding)) == ("Counts", FIELDS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (float("nan"), "not JSON"),
        (FIELDS.schema, "paste it under"),
        (FILE | {"version": 2}, "A newer pagelm"),
        (FILE | {"examples": [1]}, "damaged"),
        (FILE | {"schema": "text"}, "cannot be used"),
        (FILE | {"schema": {"type": "thing"}}, "cannot be used"),
        (FILE | {"examples": [{"text": " ", "value": {}}]}, "Example 1 in a.json has no text"),
        (FILE | {"examples": [{"text": "x", "value": {"n": "x"}}]}, "does not fit the fields: /n"),
    ],
)
def test_a_file_that_cannot_be_imported_names_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        imported("a.json", json.dumps(content).encode())
