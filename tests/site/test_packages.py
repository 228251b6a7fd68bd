"""--package, with the real pip reading a folder of wheels in place of PyPI."""

import json
import os
import zipfile

import pytest

from browsers import report
from file_host import Served
from pagelm._core.errors import PagelmError
from pagelm._site import packages
from pagelm._site.cli import main
from pagelm._site.vendor import PLATFORM, vendor_files
from wheels import write_distribution, write_wheel

WASM = f"cp314-cp314-{PLATFORM}"


@pytest.fixture
def index(tmp_path, site, monkeypatch):
    """`site` is there to have pagelm's own packages fetched while pip can still reach them."""
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", (tmp_path / "index").as_uri())
    (tmp_path / "index").mkdir()
    return tmp_path / "index"


@pytest.fixture
def add(index, tmp_path, monkeypatch):
    """Gives the folder that some values of --package make, and its entries."""
    real = packages.cached
    monkeypatch.setattr(packages, "cached", lambda kind, *rest: real(str(tmp_path / kind), *rest))

    def add(*specs, distribution=None):
        place = distribution and str(distribution)
        add.folder = packages.owners_packages(
            list(map(str, specs)), place, vendor_files(report), report
        )
        return json.loads((add.folder / packages.ENTRIES).read_bytes())

    return add


def versions(entries):
    return {name: entry["version"] for name, entry in entries.items()}


def test_requirements_are_followed_as_the_page_would_and_only_once(add, index, tmp_path):
    needs = [
        "shared",
        "strict[more]; sys_platform == 'emscripten'",
        "desktop; sys_platform != 'emscripten'",
        "backport; python_version < '3.14'",
        "jsonschema>=4",
        "pagelm",
    ]
    mine = write_wheel(tmp_path, "mine", requires=needs)
    write_wheel(index, "shared", "2.0", requires=["baggage"])
    write_wheel(index, "shared", "1.0", requires=["mine"])
    write_wheel(index, "baggage")
    write_wheel(index, "strict", requires=["shared<2; extra == 'more'", "x; extra == 'dev'"])

    entries = add(mine)
    assert versions(entries) == {"mine": "1.0", "shared": "1.0", "strict": "1.0"}
    assert entries["mine"]["depends"] == ["jsonschema", "shared", "strict"]
    for wheel in index.iterdir():
        wheel.unlink()
    assert add(mine) == entries


def test_a_module_and_a_folder_are_added_as_they_are_now(add, tmp_path):
    (tmp_path / "shop/data").mkdir(parents=True)
    for name in ("shop/__init__.py", "shop/data/prices.csv", "shop/.env", "my_rules.py"):
        (tmp_path / name).write_text("1")
    before = add(tmp_path / "shop", tmp_path / "my_rules.py")
    (tmp_path / "my_rules.py").write_text("2")
    after = add(tmp_path / "shop", tmp_path / "my_rules.py")

    assert [before[name] == after[name] for name in ("shop", "my-rules")] == [True, False]
    with zipfile.ZipFile(add.folder / after["shop"]["file_name"]) as wheel:
        names = [name for name in wheel.namelist() if name.startswith("shop/")]
    assert names == ["shop/__init__.py", "shop/data/prices.csv"]


def test_a_project_is_built_by_pip(add, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_BUILD_ISOLATION", "0")  # pip reads this one backwards.
    (project := tmp_path / "project").mkdir()
    (project / "tool.py").write_text("")
    (project / "pyproject.toml").write_text(
        'build-system = {requires = ["hatchling"], build-backend = "hatchling.build"}\n'
        'project = {name = "tool", version = "3", dependencies = ["pydantic"]}\n'
    )
    assert [(e["version"], e["depends"]) for e in add(project).values()] == [("3", ["pydantic"])]


def test_a_compiled_package_comes_from_pyodides_distribution(add, tmp_path, host):
    with pytest.raises(PagelmError, match=r"pandas has compiled code.* --distribution https:"):
        add("pandas")

    folder = tmp_path / "pyodide"
    pandas, numpy = (write_wheel(folder, name, tag=WASM) for name in ("pandas", "numpy"))
    write_distribution(folder, {pandas: ["numpy", "six"], numpy: []})
    entries = add("pandas", distribution=folder)
    assert versions(entries) == {"pandas": "1.0", "numpy": "1.0"}
    assert (add.folder / numpy.name).read_bytes() == numpy.read_bytes()

    host.files = {f"full/{file.name}": Served(file.read_bytes()) for file in folder.iterdir()}
    assert add("pandas", distribution=host.url + "full") == entries
    host.files[f"full/{numpy.name}"] = Served(b"other")
    with pytest.raises(PagelmError, match=r"numpy.* does not match its hash"):
        add("numpy", distribution=host.url + "full")
    write_distribution(folder, {}, abi="2025_0")
    with pytest.raises(PagelmError, match="another version of Pyodide"):
        add("numpy", distribution=folder)


def test_what_cannot_be_added_is_named(add, tmp_path):
    (tmp_path / "broken-1.0-py3-none-any.whl").write_text("no zip")
    (tmp_path / "my-rules.py").touch()
    faults = {
        write_wheel(tmp_path, "fast", tag="cp314-cp314-win_amd64"): "cannot run in a page",
        write_wheel(tmp_path, "old", requires=["pydantic<2"]): "old needs pydantic<2, but the site",
        write_wheel(tmp_path, "six"): "already has a package named six",
        tmp_path / "broken-1.0-py3-none-any.whl": "is not a sound wheel",
        tmp_path / "my-rules.py": "cannot be a package's name",
        tmp_path: "has no __init__.py",
        "typo.py": "does not exist",
        "--pre": "is not a file, a folder or a package's name",
        "nowhere": "Could not get a wheel of nowhere",
    }
    for spec, cause in faults.items():
        with pytest.raises(PagelmError, match=cause):
            add(spec)


@pytest.mark.parametrize("command", [["build", "site"], ["serve", "--port", "0", "--no-open"]])
def test_both_commands_stop_at_a_missing_package(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match=r"'mine\.whl' does not exist"):
        main([*command, "--package", "mine.whl"])
    assert list(tmp_path.iterdir()) == []
