"""The stand-in against the real rpds-py, which is installed here."""

import sys

import pytest
import rpds

from pagelm._core import rpds_stand_in


@pytest.mark.parametrize(
    "use",
    [
        lambda m: dict(m.HashTrieMap({"a": 1}).insert("b", 2).insert("a", 3)),
        lambda m: dict(m.HashTrieMap({"a": 1}).update({"a": 2}, [("b", 3)])),
        lambda m: dict(m.HashTrieMap.convert({"a": 1, "b": 2}).remove("a").discard("c")),
        lambda m: (first := m.HashTrieMap({"a": 1})).insert("a", 2) != first and dict(first),
        lambda m: hash(m.HashTrieMap({"a": 1, "b": 2})) == hash(m.HashTrieMap({"b": 2, "a": 1})),
        lambda m: sorted(m.HashTrieSet().insert(1).update([2, 3]).discard(2).discard(9)),
        lambda m: list(m.List().push_front(1).push_front(2)),
    ],
)
def test_it_does_what_rpds_does(use):
    assert use(rpds_stand_in) == use(rpds)


def test_an_installed_rpds_wins(monkeypatch):
    monkeypatch.delitem(sys.modules, "rpds")
    rpds_stand_in.stand_in_for_rpds()
    assert "rpds" not in sys.modules
