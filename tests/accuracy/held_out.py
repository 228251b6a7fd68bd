"""Invented, model-labelled cases that are only measured. Do not tune on them."""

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
        "hotel stay",
        record(
            guest=TEXT,
            hotel=TEXT,
            check_in=DATE,
            nights=INTEGER,
            total=NUMBER,
            breakfast_included=BOOLEAN,
        ),
        "Dear Yusuf Demir, we look forward to welcoming you to Hotel Miramar on 21 October "
        "2025 for 4 nights. Your total is EUR 612.00. Breakfast is not included.",
        {
            "guest": "Yusuf Demir",
            "hotel": {"Hotel Miramar", "Miramar"},
            "check_in": "2025-10-21",
            "nights": 4,
            "total": 612,
            "breakfast_included": False,
        },
    ),
    Case(
        "parcel",
        record(
            carrier=TEXT,
            tracking_number=TEXT,
            status=choice("in_transit", "delivered", "delayed", "returned"),
            signed_by=nullable(TEXT),
        ),
        "Your DHL parcel JD0146000033 is held up by bad weather at the Leipzig hub and will "
        "arrive two days late. We are sorry.",
        {
            "carrier": "DHL",
            "tracking_number": "JD0146000033",
            "status": "delayed",
            "signed_by": None,
        },
    ),
    Case(
        "applicant",
        record(
            name=TEXT,
            city=TEXT,
            years_experience=INTEGER,
            employer=about(TEXT, "Current employer"),
            languages=many(TEXT),
        ),
        "I'm Chloe Martin, a nurse based in Lyon with nine years of experience. I trained at "
        "Hopital Nord and now work for Clinique Bellevue. I speak French, English and Arabic.",
        {
            "name": "Chloe Martin",
            "city": "Lyon",
            "years_experience": 9,
            "employer": "Clinique Bellevue",
            "languages": ["French", "English", "Arabic"],
        },
    ),
    Case(
        "recipe",
        record(
            dish=TEXT,
            servings=INTEGER,
            minutes=INTEGER,
            ingredients=many(record(name=TEXT, grams=INTEGER)),
        ),
        "Shortbread (serves 8, ready in 35 minutes). Rub 200 g butter into 300 g flour, stir "
        "in 100 g sugar and bake at 160 C.",
        {
            "dish": "Shortbread",
            "servings": 8,
            "minutes": 35,
            "ingredients": [
                {"name": "butter", "grams": 200},
                {"name": "flour", "grams": 300},
                {"name": "sugar", "grams": 100},
            ],
        },
    ),
    Case(
        "expense",
        record(
            employee=TEXT,
            amount=NUMBER,
            category=choice("meals", "travel", "lodging", "equipment"),
            date=DATE,
            has_receipt=BOOLEAN,
        ),
        "From: Raj Patel\nSubject: expense\n\n"
        "Took a taxi from the airport to the client on May 6, 2025, came to $47.80. Receipt "
        "attached.",
        {
            "employee": "Raj Patel",
            "amount": 47.8,
            "category": "travel",
            "date": "2025-05-06",
            "has_receipt": True,
        },
    ),
    Case(
        "match report",
        record(
            winner=TEXT, loser=TEXT, winner_goals=INTEGER, loser_goals=INTEGER, attendance=INTEGER
        ),
        "Eastport United lost 1-3 at home to Redhill Rovers on Saturday in front of 8,412 "
        "fans, their fourth defeat in a row.",
        {
            "winner": "Redhill Rovers",
            "loser": "Eastport United",
            "winner_goals": 3,
            "loser_goals": 1,
            "attendance": 8412,
        },
    ),
    Case(
        "laptop listing",
        record(
            "weight_kg",
            "warranty_years",
            brand=TEXT,
            ram_gb=INTEGER,
            storage_gb=INTEGER,
            screen_inches=NUMBER,
            weight_kg=NUMBER,
            warranty_years=INTEGER,
        ),
        'Lenovo ThinkPad T14 | 14.0" display | 16GB RAM | 512GB SSD | 1.36 kg | Windows 11 Pro',
        {
            "brand": "Lenovo",
            "ram_gb": 16,
            "storage_gb": 512,
            "screen_inches": 14,
            "weight_kg": 1.36,
        },
    ),
    Case(
        "cancellation",
        record(
            account_email=EMAIL,
            intent=choice("upgrade", "downgrade", "cancel", "question"),
            plan=TEXT,
            competitor=nullable(TEXT),
        ),
        "Please close my Premium subscription at the end of this month. We have switched to "
        "Taskly. The account is under l.moreau@atelier.example.",
        {
            "account_email": "l.moreau@atelier.example",
            "intent": "cancel",
            "plan": "Premium",
            "competitor": "Taskly",
        },
    ),
    Case(
        "new starters",
        many(record(name=TEXT, role=TEXT, office=TEXT)),
        "Please welcome two new colleagues! Omar Haddad joins the Dublin office as an "
        "accountant, and Mei Tanaka starts as a designer in Osaka.",
        [
            {"name": "Omar Haddad", "role": "accountant", "office": {"Dublin", "Dublin office"}},
            {"name": "Mei Tanaka", "role": "designer", "office": "Osaka"},
        ],
    ),
    Case(
        "vital signs",
        record(
            age=INTEGER,
            blood_pressure=record(systolic=INTEGER, diastolic=INTEGER),
            pulse=INTEGER,
            temperature_c=NUMBER,
            smoker=BOOLEAN,
        ),
        "54-year-old woman with headache for 3 days. BP 148/92, pulse 76, temp 37.2 C. Has "
        "never smoked.",
        {
            "age": 54,
            "blood_pressure": {"systolic": 148, "diastolic": 92},
            "pulse": 76,
            "temperature_c": 37.2,
            "smoker": False,
        },
    ),
    Case(
        "concert",
        record(performer=TEXT, venue=TEXT, date=DATE, ticket_price=NUMBER, website=nullable(TEXT)),
        "One night only: The Paper Lanterns play the Corn Exchange on Saturday 15 November "
        "2025. Doors at 7. Tickets are £24 from the box office.",
        {
            "performer": {"The Paper Lanterns", "Paper Lanterns"},
            "venue": {"Corn Exchange", "the Corn Exchange"},
            "date": "2025-11-15",
            "ticket_price": 24,
            "website": None,
        },
    ),
    Case(
        "voicemail",
        record(caller=TEXT, company=TEXT, callback_number=TEXT, urgent=BOOLEAN),
        "hi Sandra it's Pete Walsh from Apex Roofing, just checking you got our quote, no "
        "rush at all, ring me on 555-0142 whenever suits",
        {
            "caller": "Pete Walsh",
            "company": "Apex Roofing",
            "callback_number": "555-0142",
            "urgent": False,
        },
    ),
    Case(
        "loan terms",
        record(
            lender=TEXT, borrower=TEXT, principal=NUMBER, interest_percent=NUMBER, years=INTEGER
        ),
        "Greenline Bakery LLC shall repay to First Valley Bank the sum of $75,000, with "
        "interest at 6.25% a year, over five years. A late payment incurs a fee of $50.",
        {
            "lender": "First Valley Bank",
            "borrower": "Greenline Bakery LLC",
            "principal": 75000,
            "interest_percent": 6.25,
            "years": 5,
        },
    ),
    Case(
        "restaurant review",
        record(
            restaurant=TEXT,
            sentiment=choice("positive", "neutral", "negative"),
            dishes=many(TEXT),
            would_return=BOOLEAN,
        ),
        "We had to wait a bit at Casa Verde but it was worth it. The mushroom risotto and "
        "the tiramisu were the best I've had in years. Already booked again!",
        {
            "restaurant": "Casa Verde",
            "sentiment": "positive",
            "dishes": ["mushroom risotto", "tiramisu"],
            "would_return": True,
        },
    ),
    Case(
        "Spanish order",
        record(customer=TEXT, order_number=TEXT, city=TEXT, total=NUMBER),
        "Hola, soy Lucía Herrera. Mi pedido A-5520, de 39,90 euros, todavía no ha llegado a "
        "Sevilla. ¿Pueden ayudarme?",
        {"customer": "Lucía Herrera", "order_number": "A-5520", "city": "Sevilla", "total": 39.9},
    ),
    Case(
        "outage report",
        record(
            incident_id=TEXT,
            service=TEXT,
            minutes_down=INTEGER,
            customers_affected=INTEGER,
            data_lost=BOOLEAN,
            author=TEXT,
        ),
        "Post-mortem INC-3092, written by Tessa Byrne\n\n"
        "On Tuesday the Payments API was unavailable for 47 minutes after a certificate "
        "expired. Monitoring paged Karl Weber at 02:10, who rolled out a new one. About "
        "1,300 customers saw errors. No data was lost. We will automate renewal within 30 "
        "days.",
        {
            "incident_id": "INC-3092",
            "service": "Payments API",
            "minutes_down": 47,
            "customers_affected": 1300,
            "data_lost": False,
            "author": "Tessa Byrne",
        },
    ),
]
