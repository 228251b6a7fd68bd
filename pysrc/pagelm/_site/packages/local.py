"""Makes a wheel of what the owner has on this machine."""

import sys
import tempfile
from pathlib import Path

from pagelm._core.errors import InputError
from pagelm._site.cache import Progress, run
from pagelm._site.wheel import files_under, make_wheel


def wheel_from(spec: str, scratch: Path, on_progress: Progress) -> Path | None:
    """The wheel of a project, a package's folder or a module. None if `spec` is only a name."""
    path = Path(spec).absolute()
    is_file = path.suffix in (".whl", ".py") and "@" not in spec
    if path.suffix == ".whl" and path.is_file():
        return path
    if path.suffix == ".py" and path.is_file():
        return _wheel_of_sources(path.stem, {path.name: path}, scratch)
    if (path / "__init__.py").is_file():
        name = path.resolve().name
        return _wheel_of_sources(name, files_under(path, f"{name}/"), scratch)
    if spec and any((path / name).is_file() for name in ("pyproject.toml", "setup.py")):
        on_progress(f"Making a wheel of {path} with pip")
        return built_wheel(str(path), scratch)
    # On PyPI, a mistyped file's name may well be a stranger's package.
    if is_file:
        raise InputError(f"--package {spec!r} does not exist.", advice="Check the path.")
    if path.is_dir() and Path(spec).name != spec:
        raise InputError(
            f"--package {spec!r} has no __init__.py and no pyproject.toml.",
            advice="Name a package's folder, or a project's.",
        )
    return None


def built_wheel(spec: str, scratch: Path) -> Path:
    """The wheel that pip would install on this machine."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    command = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--ignore-requires-python", spec]
    run(f"get a wheel of {spec} with pip", command, cwd=folder)
    return next(folder.glob("*.whl"))


def _wheel_of_sources(name: str, files: dict[str, Path], scratch: Path) -> Path:
    if not (name.isidentifier() and name.isascii() and name.strip("_") == name):
        raise InputError(
            f"{name!r} cannot be a package's name.",
            advice="Rename it with letters and digits, and underscores only between them.",
        )
    contents = {path: file.read_bytes() for path, file in files.items()}
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 0\n"
    contents[f"{name}-0.dist-info/METADATA"] = metadata.encode()
    file_name, wheel = make_wheel(contents, f"{name}-0")
    (scratch / file_name).write_bytes(wheel)
    return scratch / file_name
