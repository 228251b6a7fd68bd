"""The commands as users run them: serve.py in a checkout, and `pagelm` once installed."""

import json
import os
import shutil
import socket
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.request import urlopen

import pytest
from packaging.requirements import Requirement

from browsers import running
from embedders_tests import run_manuals_test
from name_server import NAME, NameServer, write_lines
from pagelm._site.cli import main
from pagelm._site.vendor import LAZY_ARCHIVES, PAGE_PACKAGES
from pagelm._site.wheel import WEB

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def pip(*arguments):
    run(sys.executable, "-m", "pip", *arguments, "--no-deps", "--no-build-isolation", "--no-index")


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the working tree, so that what is not committed yet is tested too."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("pysrc", "web"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "serve.py", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-C", folder]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        run(*git, *step)
    return folder


@pytest.fixture(scope="module")
def wheel(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", checkout, "--wheel-dir", folder)
    return next(folder.glob("*.whl"))


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = (name for name in archive.namelist() if not name.endswith(("/RECORD", "/WHEEL")))
        return {name: archive.read(name) for name in names}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_serves_and_builds(source, checkout, wheel, tmp_path):
    target = tmp_path / "installed"
    pip("install", wheel if source == "wheel" else f"git+{checkout.as_uri()}", "--target", target)
    (target / "pagelm/_web/installed.txt").write_text("not the checkout")
    pagelm = [sys.executable, target / "bin/pagelm"]
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(target)}}

    run(*pagelm, "build", "site", **elsewhere)
    assert (tmp_path / "site/index.html").read_bytes() == (WEB / "index.html").read_bytes()
    sites_wheel = contents(tmp_path / "site" / wheel.name)
    assert sites_wheel.pop("pagelm/_web/installed.txt") == b"not the checkout"
    # A page has no Babel, so a build adds what it needs of that.
    assert b"janvier" in sites_wheel.pop("pagelm/_values/cldr.json")
    assert sites_wheel == contents(wheel)

    # With all that it needs cached, a start runs no other program.
    elsewhere["env"]["PATH"] = ""
    command = [*pagelm, "serve", "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **elsewhere) as server:
        try:
            with urlopen(server.stdout.readline().split()[-1] + "installed.txt") as response:
                assert response.read() == b"not the checkout"
        finally:
            server.terminate()


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installation_extracts_evaluates_and_has_the_fixture(source, checkout, wheel, tmp_path):
    target = tmp_path / "installed"
    pip("install", wheel if source == "wheel" else f"git+{checkout.as_uri()}", "--target", target)
    pagelm = [sys.executable, target / "bin/pagelm"]
    elsewhere = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(target)}}
    (tmp_path / "a.txt").write_text("Dear Ann")
    (tmp_path / "f.json").write_text(json.dumps(NAME))
    write_lines(tmp_path / "cases.jsonl", [{"file": "a.txt", "expected": {"name": "Ann"}}])

    with running(NameServer()) as names:
        options = ["--fields", "f.json", "--server", names.url]
        run(*pagelm, "extract", "a.txt", "--out", "out.jsonl", *options, **elsewhere)
        run(*pagelm, "evaluate", "cases.jsonl", "--fail-under", "100%", *options, **elsewhere)
    assert json.loads((tmp_path / "out.jsonl").read_text())["name"] == "Ann"
    run_manuals_test(tmp_path, "test_the_cook_answers", target)


def test_in_a_page_the_wheel_asks_only_for_what_the_site_has(wheel):
    (metadata,) = (data for name, data in contents(wheel).items() if name.endswith("/METADATA"))
    lines = [line for line in metadata.decode().splitlines() if line.startswith("Requires-Dist:")]
    requirements = [Requirement(line.partition(":")[2]) for line in lines]
    page = {"sys_platform": "emscripten"}
    needed = {each.name for each in requirements if not each.marker or each.marker.evaluate(page)}

    assert "jsonschema" in needed
    assert needed <= set(PAGE_PACKAGES).union(*LAZY_ARCHIVES.values())


def test_a_busy_port_gets_one_line():
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(SystemExit, match=rf"^pagelm: Port {port} is in use\. [^\n]*--port\.$"):
            main(["serve", "--port", str(port)])


@pytest.mark.parametrize("entry", [["serve.py"], ["-m", "pagelm._site", "serve", "--port", "0"]])
def test_a_missing_npm_gets_one_line(entry, checkout, tmp_path):
    bare = os.environ | {"PATH": "", "PAGELM_CACHE": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, *entry], cwd=checkout, env=bare, capture_output=True, text=True
    )

    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert "npm is not on PATH" in line
