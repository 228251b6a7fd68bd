"""The three collections that jsonschema takes from rpds-py, in pure Python.

rpds-py is compiled, and a snapshot cannot hold a compiled module. jsonschema uses it while it is
imported, so with the real one jsonschema could not be in the snapshot either.

Each change makes a copy. That is cheap here: they hold a schema's few dialects and resources.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping
from importlib.util import find_spec
from typing import Any


class HashTrieMap(Mapping[Any, Any]):
    _items: dict[Any, Any]

    def __init__(self, items: Any = ()) -> None:
        self._items = dict(items._items if isinstance(items, HashTrieMap) else items)

    def __getitem__(self, key: Any) -> Any:
        return self._items[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __hash__(self) -> int:
        return hash(frozenset(self._items.items()))

    @classmethod
    def convert(cls, items: Any) -> "HashTrieMap":
        return items if isinstance(items, cls) else cls(items)

    def insert(self, key: Any, value: Any) -> "HashTrieMap":
        return self.update({key: value})

    def update(self, *others: Any) -> "HashTrieMap":
        changed = HashTrieMap(self)
        for other in others:
            changed._items.update(HashTrieMap.convert(other)._items)
        return changed

    def remove(self, key: Any) -> "HashTrieMap":
        changed = HashTrieMap(self)
        del changed._items[key]
        return changed

    def discard(self, key: Any) -> "HashTrieMap":
        return self.remove(key) if key in self else self


class HashTrieSet(frozenset[Any]):
    def insert(self, value: Any) -> "HashTrieSet":
        return self.update([value])

    def update(self, *others: Iterable[Any]) -> "HashTrieSet":
        return HashTrieSet(self.union(*others))

    def discard(self, value: Any) -> "HashTrieSet":
        return HashTrieSet(self - {value})


class List(tuple[Any, ...]):
    def push_front(self, value: Any) -> "List":
        return List((value, *self))


def stand_in_for_rpds() -> None:
    """Answer `import rpds` with this module, unless the real one is installed."""
    if "rpds" not in sys.modules and find_spec("rpds") is None:
        sys.modules["rpds"] = sys.modules[__name__]
