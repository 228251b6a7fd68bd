"""Set up everything, then run `pagelm serve [--port N] [--no-open] [--model REPO|FILE|URL]`."""

# Only the standard library, in syntax old enough for any Python 3 to reach the version check.
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
LOG = ROOT / ".setup.log"
CONSTRAINTS = ROOT / "pysrc/pagelm/_site/constraints.txt"


def set_up(*, dev=False):
    """Install this checkout into .venv, unless that was finished for the same pins."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("pagelm needs Python 3.11 or newer, and this is " + sys.version.split()[0] + ".")
    inputs = CONSTRAINTS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    key = hashlib.sha256(inputs).hexdigest()[:12]
    base_done, dev_done = VENV / (key + ".base"), VENV / (key + ".dev")
    if PYTHON.exists() and (dev_done if dev else base_done).exists() and not LOG.exists():
        return
    if not shutil.which("npm"):
        sys.exit("pagelm: npm is not on PATH. Install Node.js with npm, from https://nodejs.org.")
    print("Installing pagelm and its dependencies into .venv", file=sys.stderr, flush=True)
    # The log is removed on success. If it is there, packages may be half installed.
    # An upgrade of the system's Python, as with Homebrew, leaves the environment without one.
    start_over = LOG.exists() or not PYTHON.exists()
    LOG.write_bytes(b"")
    if start_over:
        _step("create .venv", [sys.executable, "-m", "venv", "--clear", VENV])
    else:  # Not made again: it may be another version's, and Windows locks a running program.
        _step("give .venv pip", [PYTHON, "-m", "ensurepip"])
    install = [PYTHON, "-m", "pip", "install", "--constraint", CONSTRAINTS, "--editable"]
    _step("install packages with pip", [*install, ".[dev]" if dev else "."])
    base_done.touch()
    if dev:
        dev_done.touch()
    LOG.unlink()


def _step(job, command):
    with LOG.open("ab") as log:
        if subprocess.call(command, cwd=ROOT, stdout=log, stderr=log):
            sys.exit("pagelm: Could not " + job + ". The reason is in " + str(LOG) + ".")


def run_in_venv(*arguments):
    """Become the environment's Python, so that signals reach it."""
    command = [str(PYTHON), *arguments]
    if os.name == "nt":  # There, exec returns to the shell at once.
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    try:
        set_up()
        # -P: a file such as random.py in the working folder must not hide a module.
        run_in_venv("-P", "-m", "pagelm._site", "serve", *sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
