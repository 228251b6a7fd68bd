"""Lint and type-check the JavaScript: `python tests/check_javascript.py`.

Every file begins with `// @ts-check` and has JSDoc types, but for those in untyped-javascript.txt.
"""

import subprocess
import sys
from pathlib import Path

from pagelm._site.cache import program
from pagelm._site.vendor import npm_install

ROOT = Path(__file__).resolve().parents[1]
TOOLS = {"@types/node": "20.9.5", "oxlint": "1.100.0", "typescript": "7.1.2"}
UNTYPED = Path(__file__).with_name("untyped-javascript.txt")
PRAGMA = "// @ts-check"
COMPILER_OPTIONS = [
    *("--allowJs", "--noEmit", "--strict", "--skipLibCheck"),
    *("--target", "esnext", "--module", "preserve", "--lib", "esnext,dom"),
]


def main():
    files = [
        file.relative_to(ROOT).as_posix()
        for folder in ("pysrc", "tests", "web")
        for file in sorted((ROOT / folder).rglob("*"))
        if file.suffix in (".js", ".mjs")
    ]
    typed = [name for name in files if (ROOT / name).read_text("utf-8").startswith(PRAGMA)]
    untyped, excused = set(files) - set(typed), set(UNTYPED.read_text("utf-8").split())
    faults = [f"{name} must begin with {PRAGMA}" for name in sorted(untyped - excused)]
    faults += [f"Take {name} out of {UNTYPED.name}" for name in sorted(excused - untyped)]
    modules = npm_install(TOOLS, print)
    declarations = ["--typeRoots", modules / "@types", "--types", "node", "tests/site-modules.d.ts"]
    for tool, *options in (
        ["oxlint/bin/oxlint", "--deny-warnings"],
        ["typescript/bin/tsc", *COMPILER_OPTIONS, *declarations],
    ):
        if subprocess.run([program("node"), modules / tool, *options, *typed], cwd=ROOT).returncode:
            faults.append(f"{Path(tool).name} found faults")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
