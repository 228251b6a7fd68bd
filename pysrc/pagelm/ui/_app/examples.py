"""Texts to try, each with its fields. The people and firms in them are made up."""

from typing import NamedTuple

from .fields import Field


class Example(NamedTuple):
    title: str
    text: str
    fields: list[Field]


EXAMPLES = [
    Example(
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
            Field("sender_name"),
            Field("job_title"),
            Field("company"),
            Field("email"),
            Field("phone", optional=True),
        ],
    ),
    Example(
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
            Field("invoice_number"),
            Field("seller"),
            Field("due_date", "date"),
            Field("total", "number"),
            Field("currency", "choice", "EUR, GBP, USD"),
        ],
    ),
    Example(
        "Support ticket",
        """\
Subject: Charged twice for order 58213

My card was charged twice for the Aero desk lamp that I bought on Monday. \
Please refund the second payment as soon as you can.

Marco Bellini""",
        [
            Field("customer"),
            Field("order_number", "integer"),
            Field("product"),
            Field("topic", "choice", "billing, delivery, defect, other"),
            Field("wants_refund", "boolean"),
        ],
    ),
]
