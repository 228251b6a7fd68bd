"""Set up everything and run every check: `python tests/check.py [pytest arguments]`."""

import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import serve

# Each worker runs a browser, and the open model takes two threads of its own.
WORKERS = min(os.cpu_count() or 1, 4)


def enter_venv(script):
    """Run `script` again in .venv, with the development tools, unless this is that run."""
    serve.set_up(dev=True)
    if Path(sys.prefix).resolve() != serve.VENV.resolve():
        serve.run_in_venv(script, *sys.argv[1:])


def install_browser_if_missing():
    from playwright.sync_api import sync_playwright

    from browsers import find_browser

    def found():
        with sync_playwright() as playwright:
            return find_browser(playwright)

    installers = [[[sys.executable, "-m", "playwright", "install", "chromium-headless-shell"]]]
    if shutil.which("apt-get") and os.geteuid() == 0:
        install = [
            "apt-get",
            "install",
            "-qqy",
            "--no-install-recommends",
            "chromium-headless-shell",
        ]
        installers.insert(0, [["apt-get", "update", "-qq"], install])
    try:
        while not found():
            if not installers:
                sys.exit("No browser. Install chromium-headless-shell, or set PAGELM_BROWSER.")
            for command in installers.pop(0):
                print("Installing a browser:", *command, flush=True)
                subprocess.run(command, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})
    except FileNotFoundError as error:
        sys.exit(str(error))


def prepare_site():
    """Most tests wait for the site and its models, so make them while the other checks run."""
    from browsers import report, site_server

    # The test that needs the part which failed will say why.
    with suppress(Exception), site_server() as server:
        for model in (server.model, server.embedding):
            model.prepare(report)


def main():
    enter_venv(__file__)
    threading.Thread(target=prepare_site, daemon=True).start()
    install_browser_if_missing()
    checks = [
        ["-m", "ruff", "check"],
        ["-m", "ruff", "format", "--check"],
        ["-m", "mypy"],
        ["tests/check_javascript.py"],
        ["-m", "pytest", f"--numprocesses={WORKERS}", "--dist=loadfile", *sys.argv[1:]],
    ]
    outcomes = []
    for check in checks:
        print("\n$ python", *check, flush=True)
        started = time.monotonic()
        failed = subprocess.run([sys.executable, *check], cwd=serve.ROOT).returncode
        outcomes.append((failed, time.monotonic() - started, check))
    print()
    for failed, seconds, check in outcomes:
        print("FAILED" if failed else "passed", f"{seconds:4.0f} s  python", *check)
    sys.exit(any(failed for failed, _, _ in outcomes))


if __name__ == "__main__":
    main()
