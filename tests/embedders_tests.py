"""Running the manual's tests of a page, in a pytest of their own."""

import os
import subprocess
import sys

from manual import examples

PAGE = """<!doctype html><script type="module" src="pagelm.js"></script>
<pagelm-chat fallback system="You are a friendly cook."></pagelm-chat>"""


def run_manuals_test(folder, name, python_path=None):
    (folder / "site").mkdir(exist_ok=True)
    (folder / "site/cook.html").write_text(PAGE)
    sources = [each for each in examples("docs/testing.md", "python") if "pagelm_page" in each]
    (folder / "test_cook.py").write_text("\n\n".join(sources))
    # From a checkout, the plugin is named. An installation is found by its entry point.
    plugin = [] if python_path else ["-p", "no:pagelm", "-p", "pagelm._site.headless.fixtures"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *plugin, f"test_cook.py::{name}"],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(python_path or os.pathsep.join(sys.path))},
        capture_output=True,
        text=True,
    )
    assert "1 passed" in done.stdout, done.stdout + done.stderr
