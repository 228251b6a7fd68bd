"""Small packages for the tests of --package."""

import json

from pagelm._site.vendor import read_wheel
from pagelm._site.wheel import make_wheel


def write_wheel(folder, name, version="1.0", *, requires=(), source="", tag="py3-none-any"):
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [f"Requires-Dist: {each}" for each in requires]
    stem = f"{name}-{version}"
    files = {f"{name}.py": source.encode(), f"{stem}.dist-info/METADATA": "\n".join(lines).encode()}
    folder.mkdir(parents=True, exist_ok=True)
    wheel = folder / f"{stem}-{tag}.whl"
    wheel.write_bytes(make_wheel(files, stem)[1])
    return wheel


def write_distribution(folder, depends, abi="2026_0"):
    """Make `folder` a distribution of Pyodide's. `depends` has a list for each wheel in it."""
    packages = {}
    for wheel, names in depends.items():
        entry, _ = read_wheel(wheel)
        packages[entry["name"]] = entry | {"depends": names}
    lock = {"info": {"abi_version": abi}, "packages": packages}
    (folder / "pyodide-lock.json").write_text(json.dumps(lock))
