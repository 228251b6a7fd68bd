import pytest

from browsers import report
from pagelm._site.models.bundle import write_bundle
from pagelm._site.site import assemble


@pytest.fixture(scope="session")
def site():
    return assemble(report)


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
