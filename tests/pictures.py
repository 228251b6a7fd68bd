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
from sample_files import docx, mail, paragraph, pdf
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


def invoice(seller, number, issued, due, *lines):
    head = [[seller], [f"Invoice {number}"], [""], ["Issued", issued], ["Payable by", due], [""]]
    return pdf([*head, *lines])


INVOICES = {
    "northwind_pdf": invoice(
        "Northwind Joinery Ltd",
        "INV-2041",
        "3 March 2026",
        "2 April 2026",
        ["40 oak chairs", "3,400.00"],
        ["VAT 20%", "680.00"],
        ["Total EUR", "4,080.00"],
    ),
    "bluebell_pdf": invoice(
        "Bluebell Laundry",
        "BL/0388",
        "16/03/2026",
        "30/03/2026",
        ["Linen, March", "612.00"],
        ["Brought forward", "148.50"],
        ["Deposit paid", "200.00"],
        ["Balance GBP", "560.50"],
    ),
    "ferry-coffee_docx": docx(
        paragraph("Ferry Coffee Roasters")
        + paragraph("Invoice 7719, dated 9 March 2026")
        + paragraph("Please pay USD 342.80 for 20 kg of beans by 23 March 2026.")
    ),
    "reminder_eml": mail(
        "Our invoice A-5520 for EUR 96.00 was due on 27 February 2026.\n\nLantern Florists",
        subject="Reminder",
    ).as_bytes(),
}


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

    upload(page.locator("#batch-drop input"), **INVOICES)
    press(page, "Start")
    expect(page.get_by_text("Finished")).to_be_visible()
    expect(page.locator(".results").get_by_text("Waiting")).to_have_count(0)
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
