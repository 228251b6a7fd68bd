import json

import pytest

from pagelm._site.build import RECORD
from pagelm._site.cli import main


def build(*arguments):
    main(["build", *map(str, arguments)])


def model_of(folder):
    return json.loads((folder / "model.json").read_bytes())


def test_a_rebuild_replaces_its_own_files_and_keeps_the_owners(tmp_path, model_file):
    folder = tmp_path / "new" / "site"
    build(folder, "--model", model_file)
    assert (folder / model_of(folder)["url"]).read_bytes() == model_file.read_bytes()
    worker = (folder / "service-worker.js").read_text()
    assert "models/" not in worker

    (folder / "CNAME").write_text("mine")
    build(folder)
    assert model_of(folder)["url"] is None
    assert not (folder / "models").exists()
    assert (folder / "CNAME").read_text() == "mine"
    assert (folder / "service-worker.js").read_text() != worker


def test_a_rebuild_keeps_a_page_that_the_owner_has_changed(tmp_path, site, monkeypatch):
    build(tmp_path)
    (tmp_path / "index.html").write_text("mine")
    newer = site | {"examples/embed.html": b"newer", "service-worker.js": b""}
    monkeypatch.setattr("pagelm._site.build.assemble", lambda *_, **__: dict(newer))

    for _ in range(2):
        build(tmp_path)
        assert (tmp_path / "index.html").read_text() == "mine"
    assert (tmp_path / "examples/embed.html").read_text() == "newer"
    assert '"index.html"' not in (tmp_path / "service-worker.js").read_text()


@pytest.mark.parametrize("record", [None, "{", '{"files": 3}', '{"files": ["../outside"]}'])
def test_a_folder_that_is_not_a_build_is_left_alone(tmp_path, record):
    folder = tmp_path / "thesis"
    folder.mkdir()
    (folder / "index.html").write_text("mine")
    if record:
        (folder / RECORD).write_text(record)
    before = sorted(folder.iterdir())

    with pytest.raises(SystemExit, match="is not a pagelm build"):
        build(folder)
    assert sorted(folder.iterdir()) == before
    assert (folder / "index.html").read_text() == "mine"


def test_a_file_of_the_owners_is_not_replaced_by_a_new_file_of_ours(tmp_path):
    (tmp_path / RECORD).write_text('{"files": []}')
    (tmp_path / "pagelm.js").write_text("mine")

    with pytest.raises(SystemExit, match=r"your own .*pagelm\.js"):
        build(tmp_path)
    assert (tmp_path / "pagelm.js").read_text() == "mine"


def test_a_file_is_no_place_for_a_site(model_file):
    with pytest.raises(SystemExit, match="is a file"):
        build(model_file)


def test_a_missing_model_is_reported_before_anything_is_written(tmp_path):
    with pytest.raises(SystemExit, match="does not exist"):
        build(tmp_path / "site", "--model", tmp_path / "typo.gguf")
    assert not (tmp_path / "site").exists()
