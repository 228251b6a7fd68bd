"""Takes the pictures in the README and the manual, of the real app with the default model.

    PYTHONPATH=pysrc .venv/bin/python tests/pictures.py [app] [tutorial]

The firms in the invoices are made up. What the model gets wrong stays in the pictures.
With pngquant installed, the files are a third of the size.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

import tutorial
from browser.ui.steps import press, upload
from browsers import launch, report, running
from pagelm._site.cache import cache_dir
from pagelm._site.models import DEFAULT_MODEL, resolve
from pagelm._site.server import SiteServer
from pagelm._site.site import assemble
from static_hosts import PlainHost

FOLDER = Path(__file__).parents[1] / "docs/pictures"
PATIENCE_MS = 600_000
TABLE = "Kundennachrichten März\n\nNr;Name, Vorname;Text\n" + "".join(
    f"00{number};{line}\n"
    for number, line in enumerate(
        [
            "Müller, Jürgen;Die Lampe kam beschädigt an, bitte um Ersatz.",
            "Berg, Ida;Ich habe 49,90 € doppelt bezahlt.",
            "Öztürk, Can;Wann wird meine Bestellung geliefert?",
        ],
        1,
    )
)


INVOICE = """<body style="margin: 44px 56px; font: 19px/1.5 sans-serif; color: #223">
<h1 style="margin: 0; font-size: 32px; color: {colour}">{seller}</h1>
<p style="margin: 0 0 26px; padding-bottom: 10px; border-bottom: 3px solid {colour}">{address}</p>
<table width="100%"><tr><td>Invoice no. {number}<br>Issued {issued}<br>Payable by {due}
<td align="right">Bill to<br>Harbour Hotel<br>2 Quay Street, Leith</table>
<table width="100%" style="margin-top: 26px; border-collapse: collapse">{lines}</table>"""
LINE = '<tr style="border-top: 1px solid #ccd"><td height="36">{}<td align="right">{}'
# The seller, its address and its colour; the number and the two dates; the lines.
INVOICES = {
    "northwind_pdf": (
        ("Northwind Joinery Ltd", "18 Mill Lane, Kendal", "#7a4a1d"),
        ("INV-2041", "3 March 2026", "2 April 2026"),
        {"40 oak chairs": "3,400.00", "VAT 20%": "680.00", "Total EUR": "4,080.00"},
    ),
    "bluebell_pdf": (
        ("Bluebell Laundry", "7 Canal Row, Falkirk", "#2d4f9e"),
        ("BL/0388", "16/03/2026", "30/03/2026"),
        {
            "Linen, March": "612.00",
            "Brought forward": "148.50",
            "Deposit paid": "-200.00",
            "Balance GBP": "560.50",
        },
    ),
    "ferry-coffee_pdf": (
        ("Ferry Coffee Roasters", "Pier 4, Portland", "#8a2432"),
        ("7719", "9 March 2026", "23 March 2026"),
        {"20 kg of beans": "318.00", "Shipping": "24.80", "Please pay USD": "342.80"},
    ),
}


def printed(browser, firm, facts, lines):
    (seller, address, colour), (number, issued, due) = firm, facts
    rows = "".join(LINE.format(*line) for line in lines.items())
    names = {"seller": seller, "address": address, "colour": colour, "lines": rows}
    with browser.new_page() as page:
        page.set_content(INVOICE.format(**names, number=number, issued=issued, due=due))
        return page.pdf(format="A4")


def picture(page, name, last):
    """The page down to the end of `last`."""
    page.mouse.move(0, 0)
    page.evaluate("scrollTo(0, 0)")
    box = page.locator(last).bounding_box()
    clip = {**page.viewport_size, "x": 0, "y": 0, "height": box["y"] + box["height"] + 12}
    file = FOLDER / f"{name}.png"
    page.screenshot(path=file, full_page=True, clip=clip)
    if shutil.which("pngquant"):
        subprocess.run(["pngquant", "--nofs", "--force", "--ext", ".png", "128", file], check=True)
    report(f"Took {file.name}")


def use_the_app(page):
    page.get_by_role("button", name="Load open model").click()
    press(page, "Extract")
    expect(page.get_by_role("button", name="Copy JSON")).to_be_visible()
    picture(page, "extract", "pagelm-extract")

    press(page, "Invoice")
    page.get_by_role("link", name="Batch").click()
    upload(page.locator("#batch-drop input"), nachrichten_csv=TABLE.encode("cp1252"))
    expect(page.locator("#preview th")).to_have_count(4)
    picture(page, "preview", "#preview")
    press(page, "Remove")
    press(page.locator("#batch-question"), "Remove")
    expect(page.locator("#batch-drop")).to_be_visible()

    files = {name: printed(page.context.browser, *each) for name, each in INVOICES.items()}
    upload(page.locator("#batch-drop input"), **files)
    press(page, "Start")
    expect(page.get_by_text("Finished")).to_be_visible()
    expect(page.locator(".results").get_by_text("Waiting")).to_have_count(0)
    expect(page.locator(".review rect").first).to_be_visible()
    picture(page, "review", "#batch-results")


def of_the_app(page):
    server = SiteServer(0, resolve(DEFAULT_MODEL, cache_dir() / "models"), report)
    server.site = assemble(report)
    with running(server):
        page.goto(server.url)
        use_the_app(page)


def of_the_tutorial(page):
    page.set_viewport_size({"width": 880, "height": 600})
    with tempfile.TemporaryDirectory() as folder, running(PlainHost(Path(folder))) as host:
        host.folder.parent.mkdir()
        tutorial.build_site(folder).rename(host.folder)
        page.goto(host.url)
        load = page.get_by_role("button", name="Load open model")
        expect(load).to_be_visible()
        picture(page, "tutorial-load", "#receipt")

        load.click()
        tutorial.extract_receipt(page)
        expect(page.get_by_role("button", name="Copy JSON")).to_be_visible()
        picture(page, "tutorial-extract", "#receipt")

        tutorial.add_own_python(host.folder)
        page.reload()
        tutorial.extract_receipt(page)
        expect(page.locator("#expenses li")).to_be_visible()
        picture(page, "tutorial-list", "#expenses")


def main():
    subjects = {"app": of_the_app, "tutorial": of_the_tutorial}
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for name in sys.argv[1:] or subjects:
            with browser.new_page(viewport={"width": 1120, "height": 800}) as page:
                page.set_default_timeout(PATIENCE_MS)
                subjects[name](page)


if __name__ == "__main__":
    main()
