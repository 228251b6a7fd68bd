"""Invented, model-labelled cases on which the instructions were tuned."""

from accuracy.case import (
    BOOLEAN,
    DATE,
    EMAIL,
    INTEGER,
    NUMBER,
    TEXT,
    Case,
    about,
    choice,
    many,
    nullable,
    record,
)

CASES = [
    Case(
        "invoice e-mail",
        record(vendor=TEXT, invoice_number=TEXT, total=NUMBER, due_date=DATE),
        "Hi Dana,\n\n"
        "Please find attached invoice INV-20417 from Harbor Print Co. for the spring "
        "brochures. The total is $1,284.50, payable by March 14, 2025.\n\n"
        "Thanks,\nMiguel",
        {
            "vendor": "Harbor Print Co.",
            "invoice_number": "INV-20417",
            "total": 1284.5,
            "due_date": "2025-03-14",
        },
    ),
    Case(
        "signature",
        record(name=TEXT, job_title=TEXT, company=TEXT, email=EMAIL, phone=nullable(TEXT)),
        "Let's pick this up on Monday.\n\n--\nPriya Raman\n"
        "Head of Procurement | Northwind Logistics\n"
        "priya.raman@northwind.example",
        {
            "name": "Priya Raman",
            "job_title": "Head of Procurement",
            "company": "Northwind Logistics",
            "email": "priya.raman@northwind.example",
            "phone": None,
        },
    ),
    Case(
        "double charge",
        record(
            customer=TEXT,
            category=choice("billing", "shipping", "technical", "account"),
            order_id=TEXT,
            wants_refund=BOOLEAN,
        ),
        "You charged my card twice for order 88231 and nobody answers the phone. Please send "
        "the second payment back. - Tom Okafor",
        {
            "customer": "Tom Okafor",
            "category": "billing",
            "order_id": "88231",
            "wants_refund": True,
        },
    ),
    Case(
        "cafe receipt",
        record(shop=TEXT, items=many(record(name=TEXT, price=NUMBER)), total=NUMBER),
        "BLUE DOOR CAFE\nFlat white   3.80\nAlmond croissant   4.20\n"
        "Orange juice   3.50\nTOTAL   11.50\nCash 20.00  Change 8.50",
        {
            "shop": "Blue Door Cafe",
            "items": [
                {"name": "Flat white", "price": 3.8},
                {"name": "Almond croissant", "price": 4.2},
                {"name": "Orange juice", "price": 3.5},
            ],
            "total": 11.5,
        },
    ),
    Case(
        "flight",
        record(
            passenger=TEXT,
            flight_number=TEXT,
            origin=about(TEXT, "City of departure"),
            destination=about(TEXT, "City of arrival"),
            date=DATE,
            seat=TEXT,
        ),
        "Booking confirmed for Elena Petrova. Flight LH 1172 leaves Frankfurt on 9 June 2025 "
        "at 13:20 and lands in Lisbon at 15:30. Seat 22C, one checked bag.",
        {
            "passenger": "Elena Petrova",
            "flight_number": "LH 1172",
            "origin": "Frankfurt",
            "destination": "Lisbon",
            "date": "2025-06-09",
            "seat": "22C",
        },
    ),
    Case(
        "flat to let",
        record(
            bedrooms=INTEGER,
            monthly_rent=NUMBER,
            deposit=NUMBER,
            pets_allowed=BOOLEAN,
            furnished=BOOLEAN,
        ),
        "Bright two-bedroom flat near the canal, fully furnished, 68 m2. £1,450 a month plus "
        "bills, deposit £1,670. Sorry, no pets.",
        {
            "bedrooms": 2,
            "monthly_rent": 1450,
            "deposit": 1670,
            "pets_allowed": False,
            "furnished": True,
        },
    ),
    Case(
        "kettle review",
        record(
            product=TEXT,
            stars=INTEGER,
            sentiment=choice("positive", "neutral", "negative"),
            would_recommend=BOOLEAN,
        ),
        "2 out of 5. The Brewline K200 looked great but started leaking after three weeks, "
        "and support never replied. Avoid.",
        {"product": "Brewline K200", "stars": 2, "sentiment": "negative", "would_recommend": False},
    ),
    Case(
        "job advert",
        record(
            title=TEXT,
            company=TEXT,
            salary_min=INTEGER,
            salary_max=INTEGER,
            remote=BOOLEAN,
            skills=many(TEXT),
        ),
        "Fernway is hiring a Data Engineer. The role is fully remote and pays $95,000 to "
        "$120,000. You should know Python, SQL and Airflow.",
        {
            "title": "Data Engineer",
            "company": "Fernway",
            "salary_min": 95000,
            "salary_max": 120000,
            "remote": True,
            "skills": ["Python", "SQL", "Airflow"],
        },
    ),
    Case(
        "moved meeting",
        record(topic=TEXT, date=DATE, room=TEXT, attendees=many(TEXT)),
        "The budget review has moved from 3 April to 10 April 2025, in the Maple room. "
        "Ingrid, Samir and Joy will attend.",
        {
            "topic": "budget review",
            "date": "2025-04-10",
            "room": {"Maple", "Maple room"},
            "attendees": ["Ingrid", "Samir", "Joy"],
        },
    ),
    Case(
        "prescription",
        record(patient=TEXT, drug=TEXT, dose_mg=NUMBER, times_per_day=INTEGER, days=INTEGER),
        "Pt: Walter Simmons, 67. Chest infection. Start amoxicillin 500 mg three times daily "
        "for 7 days. Review in 2 weeks.",
        {
            "patient": "Walter Simmons",
            "drug": "amoxicillin",
            "dose_mg": 500,
            "times_per_day": 3,
            "days": 7,
        },
    ),
    Case(
        "delivery address",
        record(
            recipient=TEXT, address=record(street=TEXT, city=TEXT, postal_code=TEXT, country=TEXT)
        ),
        "Could you send the replacement to my sister instead? She is Nora Lind, 14 "
        "Kingfisher Road, Bristol BS4 2QT, United Kingdom.",
        {
            "recipient": "Nora Lind",
            "address": {
                "street": "14 Kingfisher Road",
                "city": "Bristol",
                "postal_code": "BS4 2QT",
                "country": "United Kingdom",
            },
        },
    ),
    Case(
        "action items",
        many(record(owner=TEXT, task=TEXT)),
        "Stand-up notes: the release went well. Aiko will update the changelog. Ben will "
        "renew the certificate. Carla will book the venue.",
        [
            {"owner": "Aiko", "task": "update the changelog"},
            {"owner": "Ben", "task": "renew the certificate"},
            {"owner": "Carla", "task": "book the venue"},
        ],
    ),
    Case(
        "card alert",
        record(
            merchant=TEXT,
            amount=NUMBER,
            currency=choice("USD", "EUR", "GBP"),
            card_last4=TEXT,
            balance=nullable(NUMBER),
        ),
        "Alert: €62.30 was spent at Velo Werk on your card ending 4471. Not you? Call us now.",
        {
            "merchant": "Velo Werk",
            "amount": 62.3,
            "currency": "EUR",
            "card_last4": "4471",
            "balance": None,
        },
    ),
    Case(
        "log line",
        record(
            level=choice("debug", "info", "warning", "error"),
            service=TEXT,
            status_code=INTEGER,
            duration_ms=INTEGER,
            path=TEXT,
        ),
        "2025-02-11T08:14:52Z ERROR [checkout] POST /api/orders failed with 502 after 3021 "
        "ms (attempt 2)",
        {
            "level": "error",
            "service": "checkout",
            "status_code": 502,
            "duration_ms": 3021,
            "path": "/api/orders",
        },
    ),
    Case(
        "lease clause",
        record(
            landlord=TEXT, tenant=TEXT, start_date=DATE, term_months=INTEGER, notice_days=INTEGER
        ),
        'This lease is made between Oakfield Estates Ltd (the "Landlord") and Marta Silva '
        '(the "Tenant"). It begins on 1 September 2024 and runs for 18 months. Either party '
        "may end it with 60 days' written notice.",
        {
            "landlord": "Oakfield Estates Ltd",
            "tenant": "Marta Silva",
            "start_date": "2024-09-01",
            "term_months": 18,
            "notice_days": 60,
        },
    ),
    Case(
        "used car",
        record(
            "color",
            "owners",
            make=TEXT,
            model=TEXT,
            year=INTEGER,
            mileage=INTEGER,
            price=NUMBER,
            color=TEXT,
            owners=INTEGER,
        ),
        "selling my 2016 Honda Civic, silver, 84,000 miles, new tires last fall. asking "
        "$11,500 obo",
        {
            "make": "Honda",
            "model": "Civic",
            "year": 2016,
            "mileage": 84000,
            "price": 11500,
            "color": "silver",
        },
    ),
    Case(
        "citation",
        record(title=TEXT, authors=many(TEXT), journal=TEXT, year=INTEGER, doi=nullable(TEXT)),
        "Hana Novak and Luis Ortega (2019). Soil moisture under solar farms. Journal of "
        "Applied Ecology, 56(4), 811-820.",
        {
            "title": "Soil moisture under solar farms",
            "authors": ["Hana Novak", "Luis Ortega"],
            "journal": "Journal of Applied Ecology",
            "year": 2019,
            "doi": None,
        },
    ),
    Case(
        "table booking",
        record(name=TEXT, guests=INTEGER, time=TEXT, outdoor=BOOLEAN, allergy=nullable(TEXT)),
        "Hello, this is Farah Aziz. I'd like a table for six on Friday at 7:30 pm, indoors "
        "please. One of us is allergic to peanuts.",
        {
            "name": "Farah Aziz",
            "guests": 6,
            "time": {"7:30 pm", "19:30", "Friday at 7:30 pm"},
            "outdoor": False,
            "allergy": {"peanuts", "peanut"},
        },
    ),
    Case(
        "acquisition",
        record(
            buyer=TEXT,
            target=about(TEXT, "The company being bought"),
            price_millions=NUMBER,
            employees=INTEGER,
        ),
        "Sensor maker Lumetra has agreed to be bought by Castellan Group for $340 million, "
        "the firms said on Tuesday. Lumetra, founded in 2011, employs 420 people.",
        {"buyer": "Castellan Group", "target": "Lumetra", "price_millions": 340, "employees": 420},
    ),
    Case(
        "bug report",
        record(
            app_version=TEXT,
            platform=choice("windows", "macos", "linux", "ios", "android"),
            severity=choice("low", "medium", "high"),
            reproducible=BOOLEAN,
        ),
        "Since updating to 4.2.1 the app crashes every single time I open a project on my "
        "Android tablet, and I lose all my work. This is blocking our whole team.",
        {"app_version": "4.2.1", "platform": "android", "severity": "high", "reproducible": True},
    ),
    Case(
        "purchase order",
        record(
            po_number=TEXT, lines=many(record(product=TEXT, quantity=INTEGER, unit_price=NUMBER))
        ),
        "Under PO-7731 please supply 12 safety helmets at $18.50 each and 40 work gloves at "
        "$3.25 each. Deliver to gate 2.",
        {
            "po_number": "PO-7731",
            "lines": [
                {
                    "product": {"safety helmets", "safety helmet"},
                    "quantity": 12,
                    "unit_price": 18.5,
                },
                {"product": {"work gloves", "work glove"}, "quantity": 40, "unit_price": 3.25},
            ],
        },
    ),
    Case(
        "out of office",
        record(
            sender=TEXT,
            return_date=DATE,
            contact_name=about(TEXT, "Who to ask meanwhile"),
            contact_email=EMAIL,
        ),
        "I am away from August 4 and back at my desk on August 18, 2025. For anything "
        "urgent, write to Owen Price at owen@tidewater.example.\n\nBest,\n"
        "Grace Liu",
        {
            "sender": "Grace Liu",
            "return_date": "2025-08-18",
            "contact_name": "Owen Price",
            "contact_email": "owen@tidewater.example",
        },
    ),
    Case(
        "German bill",
        record(company=TEXT, customer_number=TEXT, amount=NUMBER, due_date=DATE),
        "Stadtwerke Kiel: Ihre Rechnung für Kundennummer 550912 beträgt 87,40 EUR und ist am "
        "15.01.2025 fällig.",
        {
            "company": "Stadtwerke Kiel",
            "customer_number": "550912",
            "amount": 87.4,
            "due_date": "2025-01-15",
        },
    ),
    Case(
        "insurance claim",
        record(
            claimant=TEXT,
            policy_number=TEXT,
            kind=choice("theft", "fire", "water", "collision"),
            estimate=NUMBER,
            injuries=BOOLEAN,
            police_report=nullable(TEXT),
        ),
        "Dear claims team,\n\n"
        "My name is Henrik Dahl, policy HM-449201. Last night a pipe burst under our kitchen "
        "sink and flooded the ground floor. Nobody was hurt. The plumber, Joe Marsh, puts "
        "the repairs at $6,200. I have already paid him $150 for the call-out.\n"
        "\nPlease tell me what happens next.",
        {
            "claimant": "Henrik Dahl",
            "policy_number": "HM-449201",
            "kind": "water",
            "estimate": 6200,
            "injuries": False,
            "police_report": None,
        },
    ),
]
