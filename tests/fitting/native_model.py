"""The default model's decoder under Node.js, which needs a third of the page's time."""

import json
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from browsers import report
from pagelm import BackendError
from pagelm._core.prompting.profiles import open_model_profile
from pagelm._site.cache import cache_dir, key_of
from pagelm._site.models import DEFAULT_MODEL, resolve
from pagelm._site.vendor import npm_install, vendor_files
from pagelm._site.wheel import WEB
from pagelm.backends import Backend, Description, Session

RUNTIME = {"onnxruntime-node": "1.31.1"}


class NativeModel(Backend, ExitStack):
    """It only quotes. Its answers are kept in the folder `answers`, to be used again."""

    def __init__(self, answers):
        ExitStack.__init__(self)
        self._answers = answers
        answers.mkdir(parents=True, exist_ok=True)

    async def describe(self):
        name = DEFAULT_MODEL.partition("/")[2]
        return Description(name, profile=open_model_profile(name, converted=True))

    async def create(self, spec, history):
        return _Session(self, spec)

    def quote(self, request):
        line = json.dumps(request)
        file = self._answers / f"{key_of(line)}.json"
        if not file.exists():
            file.write_text(self.ask(line), encoding="utf-8")
        return json.loads(file.read_bytes())

    def ask(self, line):
        print(line, file=self._process.stdin, flush=True)
        return self._process.stdout.readline()

    @cached_property
    def _process(self):
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        shutil.copytree(vendor_files(report) / "onnx", folder, dirs_exist_ok=True)
        shutil.copytree(WEB / "models", folder / "models")
        (folder / "xgrammar.js").rename(folder / "xgrammar.cjs")
        (folder / "package.json").write_text('{"type": "module"}')
        model = resolve(DEFAULT_MODEL, cache_dir() / "models").prepare(report)
        script = Path(__file__).with_name("serve.mjs")
        command = ["node", script, folder, npm_install(RUNTIME, report), model]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        return self.enter_context(subprocess.Popen(command, **pipes))


class _Session(Session):
    window = 4096

    def __init__(self, model, spec):
        self._model = model
        self._messages = [{"role": "system", "content": spec.system}]
        for pair in spec.examples:
            roles = zip(("user", "assistant"), pair, strict=True)
            self._messages += ({"role": role, "content": text} for role, text in roles)

    def generate(self, messages, constraint):
        raise BackendError("This model only quotes.")

    async def quote(self, request):
        items = self._model.quote({"messages": self._messages, "family": 1, **request})
        if "error" in items[-1]:
            raise BackendError(items[-1]["error"])
        yield items
