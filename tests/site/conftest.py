import socket

import huggingface_hub.constants
import pytest

from browsers import report, running
from file_host import FileHost
from pagelm._site.models.bundle import write_bundle
from pagelm._site.site import assemble


@pytest.fixture(scope="session")
def site():
    return assemble(report)


@pytest.fixture
def host(monkeypatch):
    with running(FileHost()) as host:
        # The hub's client derives both of these from HF_ENDPOINT when it is imported.
        files = host.url + "{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", host.url.rstrip("/"))
        monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        look_up = socket.getaddrinfo
        host.neighbours = []  # The addresses of a test's other servers.

        def only_the_host(name, port, *args, **kwargs):
            own = [host.server_address, *host.neighbours]
            assert (name, port) in own, "The test must not leave its own servers."
            return look_up(name, port, *args, **kwargs)

        monkeypatch.setattr(socket, "getaddrinfo", only_the_host)
        yield host


@pytest.fixture
def model_file(tmp_path):
    """Enough of a model for a server, which only passes it on."""
    file = tmp_path / "my model.gguf"
    file.write_bytes(b"GGUF" + bytes(range(256)))
    return file


@pytest.fixture
def bundle_file(tmp_path):
    write_bundle(tmp_path / "large.pagelm", {}, [("model.onnx", bytes(2000))])
    return tmp_path / "large.pagelm"


@pytest.fixture
def embedding_file(tmp_path):
    write_bundle(tmp_path / "small.pagelm", {"kind": "embedding"}, [])
    return tmp_path / "small.pagelm"
