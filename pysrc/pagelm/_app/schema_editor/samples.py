"""Texts to try, each with its fields. The people and firms in them are made up."""

from typing import Any, NamedTuple

from .flat_fields import FlatField, to_schema


class Sample(NamedTuple):
    title: str
    text: str
    fields: list[FlatField]

    @property
    def schema(self) -> dict[str, Any]:
        return to_schema(self.fields)


SAMPLES = [
    Sample(
        "Receipt",
        """\
THE COPPER KETTLE
18 Mill Lane, Ashford TN24 8PL
Tel 01632 960 412

Receipt 004817, 14/03/2026 12:41
2 x Flat white 7.20
1 x Tomato soup 6.50
1 x Lemon cake 4.10
Subtotal 17.80
Service 10% 1.78
TOTAL 19.58
Cash 20.00
Change 0.42""",
        [
            FlatField("shop"),
            FlatField("address"),
            FlatField("date", "date"),
            FlatField("total", "number"),
        ],
    ),
    Sample(
        "Contact from an e-mail",
        """\
Hi Tom,

Good to meet you at the fair last week. Could you send a quote for 40 oak chairs? \
Call me if anything is unclear.

Best wishes,
Priya Raman
Head of Purchasing, Harbour Hotels
priya.raman@harbour.example
+44 20 7946 0321""",
        [
            FlatField("sender_name"),
            FlatField("job_title"),
            FlatField("company"),
            FlatField("email"),
            FlatField("phone", optional=True),
        ],
    ),
    Sample(
        "Invoice",
        """\
Northwind Joinery Ltd
Invoice INV-2041
Issued 3 March 2026, due 2 April 2026

Billed to: Harbour Hotels

40 oak chairs at 85.00    3,400.00
Delivery    120.00
VAT 20%    704.00
Total due    EUR 4,224.00""",
        [
            FlatField("invoice_number"),
            FlatField("seller"),
            FlatField("due_date", "date"),
            FlatField("total", "number"),
            FlatField("currency", "choice", "EUR, GBP, USD"),
        ],
    ),
    Sample(
        "Support ticket",
        """\
Subject: Charged twice for order 58213

My card was charged twice for the Aero desk lamp that I bought on Monday. \
Please refund the second payment as soon as you can.

Marco Bellini""",
        [
            FlatField("customer"),
            FlatField("order_number", "integer"),
            FlatField("product"),
            FlatField("topic", "choice", "billing, delivery, defect, other"),
            FlatField("wants_refund", "boolean"),
        ],
    ),
]


def sample_for(schema: Any) -> Sample | None:
    return next((each for each in SAMPLES if each.schema == schema), None)
