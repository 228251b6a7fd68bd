import pytest

from browsers import report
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
