"""Compares an output with a case's label, field by field."""

import re


def fields(value, pointer=""):
    """Every scalar by JSON Pointer. An empty list or object is one field, `None`."""
    if isinstance(value, dict | list) and value:
        members = value.items() if isinstance(value, dict) else enumerate(value)
        return {
            path: leaf
            for key, member in members
            for path, leaf in fields(member, f"{pointer}/{key}").items()
        }
    return {pointer: None if value in ([], {}) else value}


def marks(expected, output):
    """Whether each field is right. A value that should not be there is one more wrong field."""
    wanted = fields(expected)
    if output is None:
        return dict.fromkeys(wanted, False)
    given = fields(output)
    invented = {path: False for path in given if path not in wanted and given[path] is not None}
    return {path: _same(value, given.get(path)) for path, value in wanted.items()} | invented


def _same(wanted, given):
    if isinstance(wanted, set):
        return any(_same(spelling, given) for spelling in wanted)
    if isinstance(wanted, str):
        return isinstance(given, str) and _plain(wanted) == _plain(given)
    return wanted == given and isinstance(wanted, bool) == isinstance(given, bool)


def _plain(text):
    """Case, spacing and a final full stop do not count."""
    return re.sub(r"\s+", "", text).casefold().removesuffix(".")


def public_marks(expected, output):
    """The public sets' rule: a null that both have earns nothing, and punctuation is ignored."""
    wanted, given = fields(expected), fields(output or {})
    return {
        path: _bare(value) == _bare(given.get(path))
        for path, value in wanted.items()
        if value is not None or given.get(path) is not None
    }


def _bare(value):
    return re.sub(r"[\W_]", "", value).casefold() if isinstance(value, str) else value
