import gzip
import json
import re
import threading
from contextlib import ExitStack, closing
from hashlib import sha256
from http.client import HTTPConnection

import pytest

from browsers import running
from pagelm._core.errors import UnavailableError
from pagelm._site.models import ModelInfo, ModelSource, resolve, resolve_embedding
from pagelm._site.server import SiteServer
from pagelm._site.wheel import WEB


@pytest.fixture
def serve(site):
    """Gives a function that sends one request, with its path exactly as written."""

    def serve(model=None, **others):
        server = stack.enter_context(running(SiteServer(0, model, print, **others)))
        server.site = site

        def ask(path, method="GET", **headers):
            with closing(HTTPConnection(*server.server_address)) as connection:
                named = {name.replace("_", "-"): value for name, value in headers.items()}
                connection.request(method, path, headers=named)
                response = connection.getresponse()
                response.body = response.read()
                return response

        return ask

    with ExitStack() as stack:
        yield serve


class Unreachable(ModelSource):
    def __init__(self, *, describable):
        self.describable = describable
        self.prepared = 0

    def describe(self):
        if not self.describable:
            raise UnavailableError("The hub cannot be reached.")
        return ModelInfo("far", "far.gguf", 5)

    def prepare(self, on_progress):
        self.prepared += 1
        raise UnavailableError("The download broke off.")


def named(site, ending):
    return "/" + next(name for name in site if name.endswith(ending))


def test_the_page_is_isolated_and_may_use_no_other_origin(serve):
    page = serve()("/?from=bookmark")

    assert page.body == (WEB / "index.html").read_bytes()
    assert page.headers["Cross-Origin-Opener-Policy"] == "same-origin"
    assert page.headers["Cross-Origin-Embedder-Policy"] == "require-corp"
    policy = page.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'self'")
    assert re.findall(r"\S*(?:\*|http)[^\s;]*", policy) == [
        "http://localhost:*",
        "http://127.0.0.1:*",
    ]


@pytest.mark.parametrize(
    ("ending", "kind"),
    [("pagelm.js", "text/javascript"), (".mjs", "text/javascript"), (".wasm", "application/wasm")],
)
def test_code_has_its_type_and_is_compressed_on_request(serve, site, ending, kind):
    ask = serve()
    plain, zipped = ask(named(site, ending)), ask(named(site, ending), Accept_Encoding="br, gzip")

    assert plain.headers.get_content_type() == kind
    assert zipped.headers["Content-Encoding"] == "gzip"
    assert gzip.decompress(zipped.body) == plain.body


def test_versioned_files_are_kept_for_good_and_others_are_checked(serve, site):
    ask = serve()
    assert "immutable" in ask(named(site, "pyodide.asm.wasm"), "HEAD").headers["Cache-Control"]

    script = ask("/pagelm.js")
    assert script.headers["Cache-Control"] == "no-cache"
    assert ask("/pagelm.js", If_None_Match=script.headers["ETag"]).status == 304
    assert ask("/pagelm.js", If_None_Match='"older"').body == script.body


@pytest.mark.parametrize(
    "path",
    ["/pyproject.toml", "/.git/HEAD", "/../serve.py", "/%2e%2e/serve.py", "/static/", "/%00"],
)
def test_only_the_sites_files_exist(serve, path):
    assert serve()(path).status == 404


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("127.0.0.1", 200), ("site.test", 403), ("localhost.site.test", 403)],
)
def test_a_foreign_host_is_refused(serve, host, status):
    assert serve()("/", Host=host).status == status


def test_the_model_is_served_where_model_json_says(serve, model_file, tmp_path):
    ask = serve(resolve(str(model_file), tmp_path))
    info = json.loads(ask("/model.json").body)

    assert (info["name"], info["size"]) == ("my model", 260)
    assert ask("/" + info["url"]).body == model_file.read_bytes()
    assert ask("/models/other.gguf").status == 404


def test_a_large_model_is_served_whole_and_in_listed_parts(
    serve, model_file, tmp_path, monkeypatch
):
    for limit in ("MOST_FILE_BYTES", "PART_BYTES"):
        monkeypatch.setattr(f"pagelm._site.parts.{limit}", 100)
    ask = serve(resolve(str(model_file), tmp_path))
    info = json.loads(ask("/model.json").body)
    parts = json.loads(ask("/" + info["parts"]).body)
    bodies = [ask("/models/" + part["url"]).body for part in parts]

    assert b"".join(bodies) == ask("/" + info["url"]).body == model_file.read_bytes()
    assert [part["size"] for part in parts] == [100, 100, 60]
    assert [part["sha256"] for part in parts] == [sha256(body).hexdigest() for body in bodies]
    assert ask(f"/{info['url']}.004.bin").status == 404


def test_the_model_is_for_pages_on_this_machine(serve, model_file, tmp_path):
    ask = serve(resolve(str(model_file), tmp_path))
    local = ask("/model.json", Origin="http://localhost:3000")

    assert local.headers["Access-Control-Allow-Origin"] == "http://localhost:3000"
    refused = ask("/model.json", Origin="https://site.test")
    assert (refused.status, refused.headers["Access-Control-Allow-Origin"]) == (403, "*")
    assert b"only to pages at localhost" in refused.body
    assert ask("/model.json", Sec_Fetch_Site="cross-site").status == 403


def test_weights_are_fetched_only_when_asked_for_and_a_failure_reaches_the_page(serve):
    model = Unreachable(describable=True)
    ask = serve(model)
    assert json.loads(ask("/model.json").body)["size"] == 5
    assert model.prepared == 0

    failed = ask("/models/far.gguf")
    assert (failed.status, failed.body) == (502, b"The download broke off.")


def test_without_a_network_the_site_says_why_it_has_no_model(serve):
    info = json.loads(serve(Unreachable(describable=False))("/model.json").body)
    assert (info["url"], info["reason"]) == (None, "The hub cannot be reached.")


def test_a_model_that_fails_or_hangs_does_not_hold_up_the_others(
    serve, model_file, bundle_file, embedding_file, tmp_path, monkeypatch
):
    monkeypatch.setattr("pagelm._site.catalogue._FIRST_GRACE_SECONDS", 0)
    hanging, answer = resolve(str(model_file), tmp_path), threading.Event()
    hanging.describe = lambda real=hanging.describe: answer.wait() and real()
    unasked = Unreachable(describable=True)
    choices = [Unreachable(describable=False), unasked, resolve(str(bundle_file), tmp_path)]
    ask = serve(
        hanging, choices=choices, embedding=resolve_embedding(str(embedding_file), tmp_path)
    )

    embedding = json.loads(ask("/model.json?for=embedding").body)["embedding"]
    assert ask("/" + embedding["url"]).body == embedding_file.read_bytes()
    far, large = json.loads(ask("/model.json?for=choices").body)["choices"]
    assert (far["name"], far["url"], far["size"]) == ("far", "models/far.gguf", 5)
    assert ask("/" + large["url"]).body == bundle_file.read_bytes()
    assert unasked.prepared == 0
    answer.set()
    assert json.loads(ask("/model.json").body)["name"] == "my model"
