"""Every page opened here fails its test if it logs an error or asks another origin for anything."""

import pytest

from pagelm.testing import language_model_script

PAGE = """<!doctype html><html lang="en"><title>Test</title><link rel="icon" href="data:,">
<script>
  window.heard = [];
  for (const type of ["pagelm-result", "pagelm-error"]) {
    addEventListener(type, (event) => heard.push({ type, ...event.detail }));
  }
</script>
<script type="module" src="pagelm.js"></script>
<main>%s</main>"""


@pytest.fixture
def complaints():
    """A test that provokes errors clears this list."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def visit(new_context, open_page, site_url, complaints):
    """Opens a page whose model gives `replies`. With none, the model is the browser's own."""

    def watch(context):
        def foreign(request):
            if not request.url.startswith((site_url, "data:", "blob:")):
                complaints.append(request.url)

        context.on("console", lambda line: line.type == "error" and complaints.append(line.text))
        context.on("weberror", lambda thrown: complaints.append(str(thrown.error)))
        context.on("request", foreign)
        return context

    def visit(path, *replies, context=None, browser_options=None, **model):
        context = context or watch(new_context(**browser_options or {}))
        script = language_model_script(*replies, **model) if replies or model else None
        return open_page(path, context=context, init_script=script, boot=False)

    return visit


@pytest.fixture
def embed(visit, server):
    """Opens a page with `markup` in it. Its `heard` lists the components' events."""

    def embed(markup, *replies, **options):
        server.site["embedded.html"] = (PAGE % markup).encode()
        return visit("embedded.html", *replies, **options)

    return embed


@pytest.fixture
def app(visit):
    def app(view, *replies, **options):
        page = visit(f"#{view}", *replies, **options).page
        page.wait_for_selector("html[data-ready]")
        return page

    return app
