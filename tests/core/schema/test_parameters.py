"""What the model is shown of a tool's parameters."""

from functools import partial, update_wrapper, wraps

import pytest

from pagelm import tool

GOOGLE = """Find a town.

    {heading}:
        city (dict[str, int], optional): The town,
{indent}as in: Oslo.
        limit:
            At most.

    Raises:
        Nothing much.
    Returns:
        limit: No parameter.
    """
NUMPY = """Find a town.

    Parameters
    ----------
    city : str
        The town,
        as in: Oslo.
    other, limit : int, optional
        At most.
    """
SPHINX = """Find a town.

    :param dict[str, int] city: The town,
        as in: Oslo.
    :param limit: At most.
    :type limit: int
    :returns: Rows.
    """


@pytest.mark.parametrize(
    "docstring",
    [
        GOOGLE.format(heading="Args", indent=" " * 12),
        GOOGLE.format(heading="Keyword Args", indent=" " * 8),
        NUMPY,
        SPHINX,
    ],
    ids=["google", "google-unindented", "numpy", "sphinx"],
)
def test_a_description_is_read_whole_in_any_style(docstring):
    def find(city: str, limit: int): ...

    find.__doc__ = docstring
    properties = tool(find).schema.json_schema["properties"].values()
    assert [each["description"] for each in properties] == ["The town, as in: Oslo.", "At most."]


def search(db: set, user: str, query: "str"):
    """Search the notes."""
    return db, user, query


def dressed(function, *arguments, **keywords):
    return update_wrapper(partial(function, *arguments, **keywords), function)


def decorated(function):
    return wraps(function)(lambda *arguments, **keywords: function(*arguments, **keywords))


class Notes:
    @tool
    def search(self, db, user, query: str):
        """Search the notes."""
        return db, user, query


@pytest.mark.parametrize(
    "function",
    [
        dressed(search, "db", "ann"),
        dressed(search, db="db", user="ann"),
        partial(dressed(search, "db"), "ann"),
        partial(dressed(search, user="ann"), "db"),
        decorated(dressed(decorated(search), "db", user="ann")),
        partial(tool(partial(search, "db")), "ann"),
        partial(Notes().search, "db", "ann"),
    ],
)
def test_what_a_partial_has_bound_is_hidden(function):
    defined = tool(function)
    assert (defined.name, defined.description) == ("search", "Search the notes.")
    assert defined.schema.json_schema["properties"] == {"query": {"type": "string"}}
    assert defined(query="tea") == ("db", "ann", "tea")


@pytest.mark.parametrize(
    ("bound", "kept"),
    [
        ("Args:\n    db (Db): The database,\n        open.\n", "    query: What to find."),
        ("Parameters\n----------\ndb : Db\n    The database.\n", "query : str\n    What to find."),
        (":param Db db: The database,\n    open.\n:type db: Db\n", ":param query: What to find."),
    ],
)
def test_the_description_does_not_tell_of_what_is_bound(bound, kept):
    def find(db, query: str):
        pass

    find.__doc__ = f"Find notes.\n\n{bound}{kept}"
    for function in (dressed(find, "x"), partial(find, db="x")):
        description = tool(function).description
        assert description.endswith(kept)
        assert not any(word in description for word in ("db", "database", "open"))
    assert tool(find).description == find.__doc__
