"""Tables on the default model, with names for the fields that their columns do not have."""

import base64

import pytest

from sample_files import pdf

pytestmark = pytest.mark.slow

PAYEES = ["City Metro", "Corner Bakery", "Elm Pharmacy", "Total Energies"]


def test_a_statement_of_two_pages_gives_every_row_and_no_total(default_tab):
    rows = [[f"{n // 2 + 1:02}.03.2026", PAYEES[n % 4], f"{n * 7 + 2},80"] for n in range(52)]
    header, total = ["Buchung", "Empfänger", "Betrag"], ["", "Summe", "9.427,60"]
    data = pdf([["Elm Bank"], header, *rows[:30]], [header, *rows[30:], total])
    source = """
import base64, dataclasses, datetime
Payment = dataclasses.make_dataclass(
    "Payment", [("date", datetime.date), ("payee", str), ("amount", float)]
)
document = await pagelm.read_document(base64.b64decode(data), name="statement.pdf")
found = await model.extract_all_with_evidence(document, Payment)
[[[f"{r.date:%d.%m.%Y}", r.payee, f"{r.amount:.2f}".replace(".", ",")] for r in found.output],
 len(found.unused)]
"""
    assert default_tab.run(source, data=base64.b64encode(data).decode()) == [rows, 0]
