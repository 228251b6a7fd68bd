import gzip
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pagelm._site import cache, image, vendor
from pagelm._site.cache import SiteError, cached, run
from pagelm._site.site import content_of


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PAGELM_CACHE", str(tmp_path))
    return tmp_path


def test_an_interrupted_entry_is_made_again_from_nothing(empty_cache):
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("kind", "key", interrupted)
    entry = cached("kind", "key", lambda folder: (folder / "whole").touch())

    assert [file.name for file in entry.iterdir()] == ["whole"]


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(b"wa")])
def test_an_entry_that_lost_a_file_is_an_error_and_is_then_made_again(empty_cache, damage):
    def entry():
        return cached("kind", "key", lambda folder: (folder / "a.wasm").write_bytes(b"wasm"))

    damage(entry() / "a.wasm")
    with pytest.raises(SiteError, match=r"a\.wasm is missing or incomplete\. Run this again"):
        entry()
    assert (entry() / "a.wasm").read_bytes() == b"wasm"


def test_runs_at_the_same_time_make_an_entry_once(empty_cache):
    made, together = [], threading.Barrier(4)

    def ask(_):
        together.wait()
        return cached("kind", "key", made.append)

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(ask, range(4)))) == 1
    assert len(made) == 1


def test_old_entries_are_removed(empty_cache, monkeypatch):
    monkeypatch.setattr(cache, "_ENTRIES_KEPT", 2)
    entries = [cached("kind", str(key), lambda folder: None) for key in range(5)]
    assert sum(map(Path.exists, entries)) == 2
    assert len(list(empty_cache.glob("kind/*.json"))) == 2


def test_a_failing_program_gives_one_line_that_leads_to_its_output(empty_cache):
    with pytest.raises(SiteError, match=r"^Could not try\. .*failure\.log.*$"):
        run("try", [sys.executable, "-c", "raise SystemExit('no route')"], cwd=empty_cache)
    assert "no route" in (empty_cache / "failure.log").read_text()


def test_the_snapshot_is_keyed_by_everything_in_it(monkeypatch, tmp_path):
    for module in (image, vendor):
        monkeypatch.setattr(module, "cached", lambda kind, key, fill: Path(key))

    def key(source=b""):
        dependencies = image.dependency_image(vendor.vendor_files(print), print)
        return image.pagelm_image({"pagelm/__init__.py": source}, dependencies, print)

    keys = [key(), key(b"changed")]
    assert key() == keys[0]
    monkeypatch.setitem(vendor.NPM, "pyodide", "315.0.0")
    keys.append(key())
    (tmp_path / "other").write_text("jsonschema==5")
    monkeypatch.setattr(vendor, "CONSTRAINTS", tmp_path / "other")
    keys.append(key())
    monkeypatch.setattr(image, "_RECIPE", [tmp_path / "other"])
    keys.append(key())
    assert len(set(keys)) == len(keys)


def test_the_snapshot_holds_no_path_of_this_machine(site):
    (snapshot,) = (file for name, file in site.items() if name.startswith("static/snapshot-"))
    memory = gzip.decompress(content_of(snapshot))

    assert b"/site-packages/pagelm/_core/errors.py" in memory
    for path in (cache.cache_dir(), Path(image.__file__).parent):
        assert bytes(path) not in memory
