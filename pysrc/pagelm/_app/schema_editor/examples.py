"""Texts to try, each with its fields. The people and firms in them are made up."""

from typing import NamedTuple

from .form_fields import FormField


class Example(NamedTuple):
    title: str
    text: str
    fields: list[FormField]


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
            FormField("sender_name"),
            FormField("job_title"),
            FormField("company"),
            FormField("email"),
            FormField("phone", optional=True),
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
            FormField("invoice_number"),
            FormField("seller"),
            FormField("due_date", "date"),
            FormField("total", "number"),
            FormField("currency", "choice", "EUR, GBP, USD"),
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
            FormField("customer"),
            FormField("order_number", "integer"),
            FormField("product"),
            FormField("topic", "choice", "billing, delivery, defect, other"),
            FormField("wants_refund", "boolean"),
        ],
    ),
]
