"""The Schema class, and schemas made from other things."""

import functools
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..errors import OutputError, Problem, SchemaError
from .constraint import constraint_for
from .describe.field_list import field_list_of
from .describe.outline import outline_of
from .enums import Numbered
from .hints import converters
from .hints.converters import ConversionError, Convert
from .hints.members import parameter_members
from .hints.translator import HintTranslator
from .reply import find_json, read_json
from .respelling import as_meant, stands_for_integer
from .validation import checked_schema
from .validation.validator import Validator
from .values import MAX_DEPTH, Node, is_js_null, pointer, to_json, walk

_UNSAFE_KEYS = ("__proto__", "constructor", "prototype")


class _Compiled:
    def __init__(self, text: str) -> None:
        self.text = text
        self.document = checked_schema.load(text)
        self.validator = Validator(self.document)

    @functools.cached_property
    def constraint(self) -> str:
        return json.dumps(constraint_for(self.document))

    @functools.cached_property
    def outline(self) -> str:
        return outline_of(self.document)


_compile = functools.lru_cache(maxsize=128)(_Compiled)


class Schema:
    """What an answer must look like.

    Every `schema=` argument takes what this class takes. Make one yourself to check values, or to
    read a reply, without a model.

    Args:
        source: A JSON Schema (drafts 4 to 2020-12), a dataclass, a TypedDict, a pydantic model or
            a hint such as `list[Item]`.

    Raises:
        SchemaError: The schema is malformed or past a limit, or the type has no JSON form.

    Example:
        >>> Schema(list[int]).parse("The sizes are: [38, 40]")
        [38, 40]
    """

    _compiled: _Compiled
    _convert: Convert
    _numbered: Numbered

    def __init__(self, source: Any) -> None:
        if isinstance(source, Schema):
            parts = source._compiled, source._convert, source._numbered
        elif isinstance(source, Mapping | bool):
            parts = _compile(_serialized(source)), converters.unchanged, {}
        else:
            try:
                hash(source)
            except TypeError:
                parts = _from_hint.__wrapped__(source, "")
            else:
                parts = _from_hint(source, repr(source))
        self._compiled, self._convert, self._numbered = parts

    def __repr__(self) -> str:
        return f"<Schema of {self.outline.splitlines()[0].removesuffix(' with these fields:')}>"

    @property
    def json_schema(self) -> Any:
        """The JSON Schema that answers are checked against, as a copy that you may change.

        Example:
            >>> Schema(list[int]).json_schema
            {'type': 'array', 'items': {'type': 'integer'}}
        """
        return json.loads(self._compiled.text)

    @property
    def constraint(self) -> dict[str, Any]:
        """What is sent to the model: a simpler schema, which excludes no valid answer.

        Example:
            >>> "uniqueItems" in Schema(set[int]).constraint
            False
        """
        return dict(json.loads(self._compiled.constraint))

    @property
    def outline(self) -> str:
        """The shape as a short list of fields, for a prompt.

        Example:
            >>> Schema(list[int]).outline
            'JSON array of integers'
        """
        return self._compiled.outline

    def is_valid(self, value: Any) -> bool:
        """Check a value against `json_schema`.

        Args:
            value: Plain JSON data. JavaScript's null counts as None.

        Returns:
            Whether it fits. A value that is not JSON does not.

        Example:
            >>> Schema(list[int]).is_valid([1, "two"])
            False
        """
        return not self._compiled.validator.problems(self._as_meant(value), limit=1)

    def problems(self, value: Any) -> list[Problem]:
        """Say why a value does not fit.

        Args:
            value: Plain JSON data. JavaScript's null counts as None.

        Returns:
            The first twenty reasons, or an empty list if it fits.

        Example:
            >>> [(each.path, each.keyword) for each in Schema(list[int]).problems([1, "two"])]
            [('/1', 'type')]
        """
        return self._compiled.validator.problems(self._as_meant(value))

    def convert(self, value: Any) -> Any:
        """Build the schema's type from a value that is known to fit.

        Args:
            value: Plain JSON data for which `is_valid` is true. It is not checked again.

        Returns:
            An instance of the type. For a JSON Schema, that is the value itself.

        Raises:
            OutputError: The type's own code, such as `__post_init__`, refuses the value.

        Example:
            >>> Schema(tuple[str, float]).convert(["tea", 3])
            ('tea', 3.0)
        """
        value = self._as_meant(value)
        try:
            return self._convert(value, ())
        except ConversionError as error:
            raise _rejection(error.problems, json.dumps(value)) from error.__cause__

    def parse(self, text: str) -> Any:
        """Read a model's reply: find its JSON value, validate it and convert it.

        Args:
            text: The reply. Sentences, code fences and the model's reasoning may surround the JSON.

        Returns:
            The value, as the schema's type.

        Raises:
            OutputError: The reply has no complete value, one that does not fit, or two that do.

        Example:
            >>> Schema(int).parse("The total is 42.")
            42
        """
        value = self._read(find_json(text, lambda source: self.is_valid(self._read(source))))
        if problems := self.problems(value):
            raise _rejection(problems, text)
        try:
            return self.convert(value)
        except OutputError as error:
            error.raw = text
            raise

    def _read(self, text: str) -> Any:
        return read_json(text)

    def _as_meant(self, value: Any) -> Any:
        return as_meant(value, self._compiled.document, self._numbered)


def signature_schema(function: Callable[..., Any]) -> Schema:
    """The schema of a function's arguments, which converts them to a dict of keywords."""
    translator = HintTranslator(_test)
    schema, convert = translator.record(parameter_members(function), dict, {})
    return _converting(translator.document(schema), convert, translator.numbered)


def list_schema(item: Schema) -> Schema:
    """The schema of a list of `item`."""
    inner, outer = item.json_schema, {"type": "array"}
    compiled = item._compiled.document
    if isinstance(inner, dict) and "$schema" in inner:
        outer["$schema"] = inner.pop("$schema")
    if compiled.keywords.intersection(checked_schema.REFERENCES):
        if compiled.version.ref_hides_siblings and "$ref" in inner:  # it would hide the id too
            hidden = compiled.version.validator.VALIDATORS
            kept = {key: value for key, value in inner.items() if key not in hidden}
            inner = {**kept, "allOf": [{"$ref": inner["$ref"]}]}
        # With an id of its own, the item's references still start from the item.
        inner.setdefault("id" if compiled.version.name == "4" else "$id", "urn:pagelm:item")
    convert = converters.collection(list, item._convert)
    return _converting({**outer, "items": inner}, convert, item._numbered)


def without_unsafe_keys(value: Any, schema: Schema) -> Any:
    """`value` without the keys that pollute JavaScript prototypes, but where they are declared."""
    source = schema._compiled.document

    def clean(value: Any, schemas: list[Any], depth: int) -> Any:
        if not isinstance(value, dict | list) or depth > MAX_DEPTH:  # too deep to be valid
            return value
        nodes = [node for node in source.conjuncts(schemas, branches=True) if node]
        if isinstance(value, list):
            return [
                clean(item, source.schemas_at(nodes, i), depth + 1) for i, item in enumerate(value)
            ]
        return {
            key: clean(item, source.schemas_at(nodes, key), depth + 1)
            for key, item in value.items()
            if key not in _UNSAFE_KEYS or any(key in node.get("properties", ()) for node in nodes)
        }

    return clean(value, [source.root], 0)


def rounded_integers(value: Any, schema: Schema) -> list[Problem]:
    """The integers of a valid `value` that came as floats, and may have lost digits."""
    return [
        Problem(pointer(path), "is too long a number to have arrived with all its digits", "type")
        for path, item in walk(value)
        if stands_for_integer(item, path, schema._compiled.document)
    ]


def field_list(schema: Schema) -> str:
    """The names of the fields, on one line."""
    return field_list_of(schema._compiled.document)


def as_json(schema: Schema, value: Any) -> Any:
    """A value of the schema's type as a model would write it, or a ValueError."""
    return schema._as_meant(to_json(value))


def description_at(schema: Schema, path: Iterable[str | int]) -> str:
    return " ".join(stated_at(schema, path, "description"))


def stated_at(schema: Schema, path: Iterable[str | int], keyword: str) -> list[str]:
    """Each title, or each description, that applies at `path`."""
    nodes = schema._compiled.document.nodes_at(path)
    return [node[keyword] for node in nodes if isinstance(node.get(keyword), str)]


def is_choice(schema: Schema, path: Iterable[str | int], value: Any) -> bool:
    """Whether `value`, at `path`, is one that the schema itself lists."""
    nodes = schema._compiled.document.nodes_at(path)
    return any(value in node.get("enum", [node.get("const")]) for node in nodes)


@functools.lru_cache(maxsize=128)
def _from_hint(hint: Any, spelling: str) -> tuple[_Compiled, Convert, Numbered]:
    """`spelling` keeps apart hints that are equal in another order, as unions are."""
    if hint is None:
        raise SchemaError("None is not a schema.", advice="Pass a JSON Schema dict or a type.")
    translator = HintTranslator(_test)
    schema, convert = translator.describe_root(hint)
    return _compile(_serialized(schema)), convert, translator.numbered


def _test(schema: Node) -> Callable[[Any], bool]:
    return Schema(schema).is_valid


def _converting(source: Node, convert: Convert, numbered: Numbered) -> Schema:
    schema = Schema(source)
    schema._convert, schema._numbered = convert, numbered
    return schema


def _serialized(source: Any) -> str:
    """Measured first: a dict that holds itself, or one dict many times, is small only in memory."""
    size, waiting = 0, [(source, 0)]
    while waiting:
        value, depth = waiting.pop()
        size += len(value) + 2 if isinstance(value, str) else 2
        if depth > 2 * checked_schema.MAX_LEVELS + 8:  # a level is a keyword and a name
            raise checked_schema.too_deep()
        if size > checked_schema.MAX_BYTES:
            raise checked_schema.too_large()
        if isinstance(value, Mapping):
            waiting += ((part, depth + 1) for pair in value.items() for part in pair)
        elif isinstance(value, list | tuple):
            waiting += ((item, depth + 1) for item in value)
    try:
        text = json.dumps(
            source, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
        )
        size = len(text.encode())
    except (TypeError, ValueError) as error:
        raise SchemaError(f"A JSON Schema must be JSON: {error}.") from None
    if size > checked_schema.MAX_BYTES:
        raise checked_schema.too_large()
    return text


def _plain(value: Any) -> dict[Any, Any] | None:
    if is_js_null(value):
        return None
    if not isinstance(value, Mapping):
        raise TypeError(f"it holds {value!r}")
    return dict(value)


def _rejection(problems: list[Problem], raw: str) -> OutputError:
    listed = "; ".join(map(str, problems[:5])) + ("; …" if len(problems) > 5 else "")
    return OutputError(f"The answer does not fit the schema: {listed}", raw=raw, problems=problems)
