"""The part of the public surface that needs a site. tests/test_public_surface.py has the rest."""

from pagelm._site.site import MODEL_INFO, MODELS

RELEASED = {
    *("index.html", "pagelm.js", "interpreter.js", "open-model.js"),
    *("pyscript/core.js", "pyodide/pyodide.mjs", "pagelm-0.1.0-py3-none-any.whl"),
    *("examples/embed.html", "examples/pyscript.html", "examples/pyodide.html"),
    *("app.css", "ui/base.css", "icon.svg"),  # An index.html that its owner edited links to these.
}


def test_every_released_address_is_still_served(site):
    assert RELEASED - site.keys() == set()
    assert (MODEL_INFO, MODELS) == ("model.json", "models/")
