"""Real JupyterLite and marimo sites, with a Pyodide of their own, so that they need no CDN."""

import hashlib
import json
import shutil
import sys
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distributions

from browsers import report
from pagelm._site.cache import cached, key_of, run
from pagelm._site.vendor import NPM, PLATFORM, PYTHON_VERSION, npm_install, vendor_files

_TOOLS = (
    *("jupyterlite-core==0.8.8", "jupyterlite-pyodide-kernel==0.8.8", "jupyter-server<3"),
    *("ipython<10", "comm", "marimo==0.26.1", "pyodide-http"),
)
_MARIMO_PYODIDE = "314.0.0"  # It accepts no other.
# What each kernel takes from Pyodide's own distribution, and the names that it asks for.
_JUPYTER_NEEDS = (
    *("ipython", "asttokens", "comm", "executing", "ipython-pygments-lexers", "jedi", "parso"),
    *("matplotlib-inline", "prompt-toolkit", "pure-eval", "pygments", "stack-data", "traitlets"),
    "wcwidth",
)
_MARIMO_NEEDS = (
    *("marimo", "docutils", "itsdangerous", "jedi", "markdown", "narwhals", "packaging", "parso"),
    *("pygments", "pymdown-extensions", "pyodide-http", "python-multipart", "pyyaml", "tomlkit"),
)
_PIP = (sys.executable, "-m", "pip")


def build_jupyterlite(folder, notebook):
    (folder / "files").mkdir()
    (folder / "files/example.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
    kernel = {"pyodideUrl": "./pyodide/pyodide.mjs", "disablePyPIFallback": True}
    plugins = {"@jupyterlite/pyodide-kernel-extension:kernel": kernel}
    settings = {"jupyter-config-data": {"litePluginSettings": plugins, "exposeAppInBrowser": True}}
    (folder / "jupyter-lite.json").write_text(json.dumps(settings))
    options = ["--apps=lab", "--no-sourcemaps", "--output-dir=site"]
    run("build JupyterLite", [_python(), "-m", "jupyterlite_core", "build", *options], cwd=folder)
    _copy_pyodide(folder / "site/pyodide", NPM["pyodide"], _JUPYTER_NEEDS)
    return folder / "site"


def build_marimo(folder, notebook):
    (folder / "example.py").write_text(notebook, encoding="utf-8")
    export = [_python(), "-m", "marimo", "export"]
    # By way of Markdown, because for a .py file marimo needs uv to look for local modules.
    run("convert a marimo notebook", [*export, "md", "example.py", "-o", "example.md"], cwd=folder)
    options = ["--output=site", "--mode=run", "--no-sandbox"]
    run("export a marimo notebook", [*export, "html-wasm", "example.md", *options], cwd=folder)
    index = folder / "site/index.html"
    ours = 'data-pyodide-index-url="pyodide/" data-pyodide-lockfile-url="pyodide/pyodide-lock.json"'
    html = index.read_text(encoding="utf-8")
    index.write_text(html.replace("<marimo-wasm", f"<marimo-wasm {ours}"), encoding="utf-8")
    _copy_pyodide(folder / "site/pyodide", _MARIMO_PYODIDE, _MARIMO_NEEDS)
    return folder / "site"


def file_server(folder):
    """Another origin than the pagelm site's, and not isolated, as on most hosts."""

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    return ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder))


def _tools():
    def fill(folder):
        report("Fetching JupyterLite and marimo with pip")
        run("make a venv", [sys.executable, "-m", "venv", "--without-pip", "."], cwd=folder)
        install = ["--python", "bin/python", "install", "--no-compile", *_TOOLS]
        run("fetch the notebooks with pip", [*_PIP, *install], cwd=folder)
        target = ["--platform", PLATFORM, "--python-version", PYTHON_VERSION, "--no-deps"]
        run("fetch msgspec with pip", [*_PIP, "download", *target, "msgspec"], cwd=folder)

    return cached("notebooks", key_of(_TOOLS, PLATFORM), fill)


def _python():
    return _tools() / "bin/python"


def _copy_pyodide(target, version, needs):
    """The first of `needs` brings in the rest. The wheels that pagelm needs are its site's."""
    shutil.copytree(npm_install({"pyodide": version}, report) / "pyodide", target)
    ours = vendor_files(report) / "pyodide"
    for wheel in [*ours.glob("*.whl"), *_tools().glob("*.whl")]:
        shutil.copy(wheel, target)
    packages = json.loads((ours / "pyodide-lock.json").read_bytes())["packages"]
    packages["msgspec"] = _lock_entry("msgspec", next(target.glob("msgspec-*.whl")))
    for name in needs:
        packages[name] = _lock_entry(name, _wheel_from_tools(name, target))
    packages[needs[0]]["depends"] = needs[1:]
    if "marimo" in needs:
        packages["marimo-base"] = packages.pop("marimo") | {"name": "marimo-base"}
    lock = json.loads((target / "pyodide-lock.json").read_bytes())
    (target / "pyodide-lock.json").write_text(json.dumps(lock | {"packages": packages}))


def _wheel_from_tools(name, target):
    """Without compiled speed-ups, and without marimo's front end."""
    (installed,) = distributions(name=name, path=[*map(str, _tools().glob("lib/*/site-packages"))])
    path = target / f"{name.replace('-', '_')}-{installed.version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for file in installed.files:
            if file.suffix not in (".so", ".pyc") and not {"..", "_static"} & set(file.parts):
                wheel.write(file.locate(), file.as_posix())
    return path


def _lock_entry(name, wheel):
    return {
        "name": name,
        "version": wheel.name.split("-")[1],
        "file_name": wheel.name,
        "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest(),
        "depends": [],
        "imports": [],
        "install_dir": "site",
        "package_type": "package",
    }
