"""Invented, model-labelled papers and messages, on which weights are fitted."""

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
DATE = {"type": "string", "format": "date"}
CURRENCY = {"type": "string", "enum": ["USD", "EUR", "GBP", "INR", "PLN", "CHF", "JPY"]}
# One set of papers under several wordings, so that no field's name is learned.
WORDINGS = [
    ("issuer", "customer", "invoice_number", "date", "total", "currency"),
    ("vendor", "bill_to", "number", "invoice_date", "amount", "currency"),
    ("seller", "buyer", "invoice_no", "issued", "total_amount", "currency_code"),
    ("supplier", "client", "reference", "issue_date", "amount_due", "currency"),
]
KINDS = (TEXT, TEXT, TEXT, DATE, NUMBER, CURRENCY)

INVOICES = [
    (
        """Larkfield Hosting LLC                          INVOICE
410 Terry Street, Tacoma, WA 98402
Account number: 2966 4471

Bill to Address:                       Invoice Number: 42183991
ATTN: Pinewood Analytics               Invoice Date: August 3, 2024
77 Canal Road, Suite 5                 TOTAL AMOUNT DUE ON August 18, 2024   $64.11

Summary
Compute service                        $51.20
Storage service                        $8.00
Tax                                    $4.91
Total for this invoice                 $64.11""",
        ("Larkfield Hosting LLC", "Pinewood Analytics", "42183991", "2024-08-03", 64.11, "USD"),
    ),
    (
        """FACTUUR
Mevr. Sanne de Wit
Lindelaan 14
3512 KB Utrecht

Factuurnummer: 99354890
Klantnummer: 6669263
Factuurdatum: 19 april 2024
Orderdatum: 17 april 2024

Artikel                 Aantal   Prijs per stuk   Prijs incl. BTW
Waterkoker RVS          1        € 39,99          € 39,99
Koffiefilters           2        € 4,50           € 9,00
Exclusief BTW   € 40,49          Subtotaal        € 48,99
BTW 21%         € 8,50           Verzendkosten    € 3,95
                                 Totaal           € 52,94

Keukenhuis B.V.   Weena 12, 3012 CM Rotterdam   KvK 24330011""",
        ("Keukenhuis B.V.", "Sanne de Wit", "99354890", "2024-04-19", 52.94, "EUR"),
    ),
    (
        """Tax Invoice
Sold By: Kaveri Retail Pvt. Ltd., 42/1 Hosur Road, Bengaluru 560068

Order ID: OD3041750960            Invoice No: BLR-2310-00982
Order Date: 15-10-2023            Invoice Date: 20-10-2023

Billing Address
Anil Menon
18 Lake View Colony, Pune 411001

Product            Qty   Price (Rs)   Tax (Rs)   Total (Rs)
Memory card 64GB   1     678.61       40.39      719.00
Cable              2     200.00       36.00      236.00
Grand Total                                      Rs 955.00
This is a computer generated invoice.""",
        ("Kaveri Retail Pvt. Ltd.", "Anil Menon", "BLR-2310-00982", "2023-10-20", 955, "INR"),
    ),
    (
        """Faktura nr: F 1234K20/0567/21
Data wystawienia: 2021-01-14        Data sprzedaży: 2021-01-12

Sprzedawca:
Paliwa Wisła S.A.
ul. Chemików 7, 09-411 Płock
NIP: 774-00-01-000

Nabywca:
Studio Brzoza Sp. z o.o.
ul. Polna 3, 00-625 Warszawa

Lp. Nazwa        Ilość   Netto     VAT     Brutto
1   Olej napędowy  54,91  257,59   59,24   316,83
Należność ogółem: 316,83 PLN""",
        (
            "Paliwa Wisła S.A.",
            "Studio Brzoza Sp. z o.o.",
            "F 1234K20/0567/21",
            "2021-01-14",
            316.83,
            "PLN",
        ),
    ),
    (
        """Netzwerk Adler GmbH - Uferweg 40 - 63571 Gelnhausen

Tischlerei Baumann
Hauptstr. 8
10827 Berlin

Rechnung
Rechnungsnr.   30064412            Kundennr.   47774
Rechnungsdatum   7. Mai 2024       Fällig am   21. Mai 2024

Pos.  Menge  Beschreibung           Einzelpreis   Betrag
1     12     Postfach Standard      3,89          46,68
2     1      Wartung                1.120,00      1.120,00
Summe netto                                       1.166,68
MwSt. 19%                                         221,67
Gesamtbetrag EUR                                  1.388,35""",
        ("Netzwerk Adler GmbH", "Tischlerei Baumann", "30064412", "2024-05-07", 1388.35, "EUR"),
    ),
    (
        """Facture n° 562044387 du 02 juillet 2025

Mme Claire Fontaine
35 rue des Lilas
75011 Paris

Abonnement fibre                      29,99
Communications                        4,20
Total HT                              28,49
TVA 20%                               5,70
Somme à payer TTC                     34,19 €
Prélevée à partir du 05 juillet 2025

Ondéa Télécom SAS au capital de 3 441 812 Euros, 8 rue de la Ville, 75008 Paris""",
        ("Ondéa Télécom SAS", "Claire Fontaine", "562044387", "2025-07-02", 34.19, "EUR"),
    ),
    (
        """INVOICE
Greyfriars Printing Ltd
9 Abbey Walk, York YO1 7HH

Invoice to: St Anne's Choir
Invoice no. GP-0771
Date: 14 February 2025
Payment due: 16 March 2025

500 programmes       £410.00
Design               £95.00
Net                  £505.00
VAT at 20%           £101.00
Amount due           £606.00""",
        ("Greyfriars Printing Ltd", "St Anne's Choir", "GP-0771", "2025-02-14", 606, "GBP"),
    ),
    (
        """Cedar Interiors
4557 De Silva St
Fremont CA 94538

                                   Wharf Dental Group
                                   215 Vine St
                                   Scranton PA 18503

Invoice INV/2025/03/0008
Invoice Date:     Due Date:      Source:
03/20/2025        04/19/2025     S00042

Description        Quantity   Unit Price   Amount
Office chair       4.00       70.00        $ 280.00
Desk               1.00       1,750.00     $ 1,750.00
Untaxed Amount     $ 2,030.00
Tax 15%            $ 304.50
Total              $ 2,334.50""",
        ("Cedar Interiors", "Wharf Dental Group", "INV/2025/03/0008", "2025-03-20", 2334.5, "USD"),
    ),
    (
        """PAYMENT RECEIPT
Guest Name: Ravi Nair                    Date: 31/12/2024
Booking ID: IBZY2044
Check In: 29/12/2024     Check Out: 31/12/2024

Room Charges   Rs 1939 x 2 Nights        Rs 3878
Discount                                 Rs 400
Grand Total                              Rs 3478
Payment received by cash

Lotus Stays Pvt. Ltd., 325 Sohna Road, Gurgaon""",
        ("Lotus Stays Pvt. Ltd.", "Ravi Nair", "IBZY2044", "2024-12-31", 3478, "INR"),
    ),
    (
        """From:
Alpenlicht Fotografie AG
Seestrasse 5, 8002 Zürich

To:
Hotel Bergblick
Dorfplatz 1, 7500 St. Moritz

Invoice # 2025-118, dated 22.09.2025
Photo shoot, two days        CHF 3'200.00
Travel                       CHF 180.00
Subtotal                     CHF 3'380.00
VAT 8.1%                     CHF 273.80
Total                        CHF 3'653.80
Payable within 30 days""",
        ("Alpenlicht Fotografie AG", "Hotel Bergblick", "2025-118", "2025-09-22", 3653.8, "CHF"),
    ),
    (
        """Factura
Cliente: Panadería Los Olivos
Calle Mayor 21, 28013 Madrid

Emisor: Harinas del Duero S.L.
CIF B47000111

Número de factura: A-2025-0412
Fecha: 15 de enero de 2025

Harina de trigo 25 kg    40    18,50    740,00
Levadura                 10    3,20     32,00
Base imponible   772,00
IVA 4%           30,88
TOTAL            802,88 €""",
        (
            "Harinas del Duero S.L.",
            "Panadería Los Olivos",
            "A-2025-0412",
            "2025-01-15",
            802.88,
            "EUR",
        ),
    ),
    (
        """Marlow & Finch Solicitors
Statement of fees

Client: Ms Helen Okoro
Our ref: MF/7731
28 November 2025

Advice on lease, 6 hours at 210.00     1,260.00
Land Registry fee                      45.00
VAT                                    252.00
Balance to pay                         GBP 1,557.00
Please pay by 28 December 2025.""",
        ("Marlow & Finch Solicitors", "Helen Okoro", "MF/7731", "2025-11-28", 1557, "GBP"),
    ),
    (
        """Bill To                         Ship To
Orchard Lane School             Orchard Lane School, Gate 2
12 School Rd, Dayton OH         14 School Rd, Dayton OH

Brightwell Supply Co.
Invoice 88120     PO Number 5531     Date Sep 9, 2025     Terms Net 30

Whiteboard markers    20    $1.25     $25.00
Projector lamp        2     $88.00    $176.00
Subtotal    $201.00
Shipping    $14.50
Total       $215.50
Make checks payable to Brightwell Supply Co.""",
        ("Brightwell Supply Co.", "Orchard Lane School", "88120", "2025-09-09", 215.5, "USD"),
    ),
    (
        """Sakura Tools K.K.
INVOICE No. ST-5520
Issue date: 2025/06/30
Customer: Minato Cycle Works

Torque wrench     3     ¥12,000     ¥36,000
Hex set           5     ¥2,400      ¥12,000
Subtotal          ¥48,000
Consumption tax   ¥4,800
Total             ¥52,800""",
        ("Sakura Tools K.K.", "Minato Cycle Works", "ST-5520", "2025-06-30", 52800, "JPY"),
    ),
]

MAYBE_TEXT, MAYBE_DATE = {"type": ["string", "null"]}, DATE | {"type": ["string", "null"]}
MAYBE_NUMBER = {"type": ["number", "null"]}
FURTHER = [
    [("tax", NUMBER, 4.91), ("due_date", MAYBE_DATE, "2024-08-18"), ("iban", MAYBE_TEXT, None)],
    [("vat", MAYBE_NUMBER, 8.5), ("due_date", MAYBE_DATE, None), ("shipping", NUMBER, 3.95)],
    [("order_id", MAYBE_TEXT, "OD3041750960"), ("discount", MAYBE_NUMBER, None)],
    [("vat_amount", NUMBER, 59.24), ("email", MAYBE_TEXT, None)],
    [("due_date", MAYBE_DATE, "2024-05-21"), ("customer_number", MAYBE_TEXT, "47774")],
    [("net_amount", NUMBER, 28.49), ("po_number", MAYBE_TEXT, None)],
    [("due", DATE, "2025-03-16"), ("address", TEXT, "9 Abbey Walk, York YO1 7HH")],
    [("due_date", MAYBE_DATE, "2025-04-19"), ("tax", MAYBE_NUMBER, 304.5)],
    [("discount", MAYBE_NUMBER, 400), ("tax", MAYBE_NUMBER, None), ("phone", MAYBE_TEXT, None)],
    [("subtotal", MAYBE_NUMBER, 3380), ("sender_address", TEXT, "Seestrasse 5, 8002 Zürich")],
    [("tax_id", MAYBE_TEXT, "B47000111"), ("due_date", MAYBE_DATE, None)],
    [("pay_by", MAYBE_DATE, "2025-12-28"), ("vat", NUMBER, 252)],
    [
        ("po_number", MAYBE_TEXT, "5531"),
        ("shipping", MAYBE_NUMBER, 14.5),
        ("terms", TEXT, "Net 30"),
    ],
    [("subtotal", NUMBER, 48000), ("website", MAYBE_TEXT, None)],
]

YES_OR_NO = {"type": "boolean"}


def _choice(*options: str) -> dict:
    return {"type": "string", "enum": list(options)}


# A text, and for each field its schema and its value.
MESSAGES = [
    (
        "The blender arrived with a cracked jug. Could you send a new one? I don't want my money "
        "back.\n\nIvo Petrak",
        {
            "name": (TEXT, "Ivo Petrak"),
            "wants_replacement": (YES_OR_NO, True),
            "wants_money_back": (YES_OR_NO, False),
            "problem": (_choice("late", "damaged", "wrong item"), "damaged"),
        },
    ),
    (
        "Please cancel my subscription at the end of the month. Account 77120.\nThanks, Mei Tan",
        {
            "account": ({"type": "integer"}, 77120),
            "asks_to_cancel": (YES_OR_NO, True),
            "asks_for_discount": (YES_OR_NO, False),
        },
    ),
    (
        "Bright two-bedroom flat on the third floor, 68 m², with a balcony and a lift. No pets. "
        "Unfurnished. 1,150 € a month, free from 1 May 2026.",
        {
            "rent": (NUMBER, 1150),
            "has_balcony": (YES_OR_NO, True),
            "pets_allowed": (YES_OR_NO, False),
            "furnished": (YES_OR_NO, False),
            "kind": (_choice("house", "room", "apartment"), "apartment"),
        },
    ),
    (
        "Thank you for the invitation! I will gladly come, and I'm bringing my husband. Neither of "
        "us eats meat.\nGreta Lindqvist",
        {
            "guest": (TEXT, "Greta Lindqvist"),
            "attending": (YES_OR_NO, True),
            "plus_one": (YES_OR_NO, True),
            "meal": (_choice("beef", "fish", "vegetarian"), "vegetarian"),
        },
    ),
    (
        "Sorry, I can't make it on Saturday, as I'm abroad. Have a lovely party. Omar",
        {"guest": (TEXT, "Omar"), "attending": (YES_OR_NO, False)},
    ),
    (
        "URGENT: the checkout page has been down since 9:00 and no customer can pay. Please call "
        "me on 555-0142 right away.",
        {
            "is_urgent": (YES_OR_NO, True),
            "wants_callback": (YES_OR_NO, True),
            "phone": (TEXT, "555-0142"),
            "team": (_choice("sales", "legal", "engineering"), "engineering"),
        },
    ),
    (
        "No rush at all, but there's a typo on your About page. No need to answer.",
        {"is_urgent": (YES_OR_NO, False), "needs_reply": (YES_OR_NO, False)},
    ),
    (
        "Invoice 5512 for 340.00 was paid in full by bank transfer on 3 June 2025. Thank you.",
        {
            "paid": (YES_OR_NO, True),
            "overdue": (YES_OR_NO, False),
            "method": (_choice("cash", "card", "transfer"), "transfer"),
            "amount": (NUMBER, 340),
        },
    ),
    (
        "Reminder: we have still not received 89.90 for invoice 6604, which was due on 2 May 2025.",
        {"paid": (YES_OR_NO, False), "overdue": (YES_OR_NO, True), "amount": (NUMBER, 89.9)},
    ),
    (
        "Data engineer at Fjordline Energy. Full time, and you can work from home anywhere in "
        "Norway. We cannot sponsor visas.",
        {
            "employer": (TEXT, "Fjordline Energy"),
            "remote": (YES_OR_NO, True),
            "visa_sponsorship": (YES_OR_NO, False),
            "hours": (_choice("part-time", "full-time"), "full-time"),
        },
    ),
    (
        "Patient is a 54-year-old woman. She has smoked for 20 years. No known allergies.",
        {
            "age": ({"type": "integer"}, 54),
            "sex": (_choice("male", "female"), "female"),
            "smoker": (YES_OR_NO, True),
            "has_allergies": (YES_OR_NO, False),
        },
    ),
    (
        "A van hit my parked car on Mill Street. Nobody was hurt. The police took a report.",
        {
            "injuries": (YES_OR_NO, False),
            "police_involved": (YES_OR_NO, True),
            "claim_type": (_choice("theft", "fire", "collision"), "collision"),
        },
    ),
    (
        "Great boots, warm and dry after a whole winter. I'd tell anyone to buy them.",
        {
            "recommends": (YES_OR_NO, True),
            "returned": (YES_OR_NO, False),
            "sentiment": (_choice("negative", "neutral", "positive"), "positive"),
        },
    ),
    (
        "You took 49.00 from my account after I had cancelled. Give it back today, please.",
        {
            "requests_repayment": (YES_OR_NO, True),
            "amount": (NUMBER, 49),
            "area": (_choice("shipping", "login", "payments"), "payments"),
        },
    ),
]

# The model leans to false. Each of these has one thing that is so, and one that is not.
WISHES = [
    ("Order 311 came in blue. Please exchange it for a red one.", "wants_exchange", "wants_repair"),
    ("My meter reads 4410. Could you send an invoice by post?", "needs_invoice", "is_moving"),
    ("The heater is dead again. Please repair it this week.", "wants_repair", "wants_discount"),
    ("I changed jobs. Please update my address to 4 Elm Row.", "asks_for_update", "is_complaint"),
    ("We land at noon. We would like a transfer to the hotel.", "wants_transfer", "wants_parking"),
    ("Two of us arrive on Friday. Please add breakfast.", "wants_breakfast", "has_children"),
    ("The course looks good. Please send me the brochure.", "requests_brochure", "has_enrolled"),
    ("I lost my card yesterday. Block it at once, please.", "wants_block", "wants_loan"),
    ("Forty chairs are needed by June. Kindly send a quote.", "wants_quote", "wants_samples"),
    ("You write too often. Unsubscribe me from everything.", "wants_unsubscribe", "wants_call"),
    ("The parcel never came. Do not resend it, just credit me.", "wants_credit", "wants_resend"),
    ("Please upgrade our plan. We need no training.", "wants_upgrade", "needs_training"),
]
MESSAGES += [
    (f"Subject: {text.split('.')[0]}\n\n{text}\n\n{name}", {"sender": (TEXT, name)} | answers)
    for (text, yes, no), name in zip(WISHES, ["Ada Moss", "Bo Lind", "Cy Okafor"] * 4, strict=True)
    for answers in [dict(sorted({yes: (YES_OR_NO, True), no: (YES_OR_NO, False)}.items()))]
]


def _case(text: str, fields: dict) -> dict:
    properties = {name: schema for name, (schema, _) in fields.items()}
    schema = {"type": "object", "properties": properties, "required": list(fields)}
    expected = {name: value for name, (_, value) in fields.items()}
    return {"text": text, "schema": schema, "expected": expected}


def _invoice(number: int, wording: int) -> dict:
    text, values = INVOICES[number]
    fields = dict(zip(WORDINGS[wording % 4], zip(KINDS, values, strict=True), strict=True))
    more = {name: (kind, value) for name, kind, value in FURTHER[number]}
    if wording > number:  # Each is also asked for without its second party, and for other things.
        del fields[WORDINGS[wording % 4][1]]
        fields |= more
    return _case(text, fields)


CASES = [
    *(_invoice(number, number + step) for number in range(len(INVOICES)) for step in (0, 1)),
    *(_case(text, fields) for text, fields in MESSAGES),
]
