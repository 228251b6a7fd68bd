"""Code finds the rows, the model says which column is which field, and code copies the cells."""

import dataclasses
import datetime
import itertools
import json
import random
import re
import textwrap
import warnings
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import pytest

import pagelm
from pagelm.backends import ModelProfile
from pagelm.testing import ScriptedModel


class SmallModel(ScriptedModel):
    async def describe(self):
        return dataclasses.replace(await super().describe(), profile=ModelProfile(imitates=True))


@pytest.fixture
async def small():
    """A small model that answers one row with `reply`, from its cells by their columns' names."""
    made = []

    def small(reply=None):
        def answer(request):
            cells = dict(re.findall(r"^(?:Text: )?([^:\n]+): (.*)$", request.text, re.MULTILINE))
            return reply(cells) if reply else "no"

        script = SmallModel(default=answer)
        made.append(pagelm.get_model(backend=script, max_repairs=0))
        return made[-1], script

    yield small
    for model in made:
        await model.dispose()


def page(text):
    return textwrap.dedent(text).lstrip("\n")


def unused(found):
    return [" ".join(found.text[start:end].split()) for start, end in found.unused]


def doubtful(found):
    return [path for path, sure in found.confidence.items() if sure is not None and sure < 0.8]


@dataclass
class Entry:
    day: datetime.date
    party: str
    sum: float
    kind: Literal["deposit", "withdrawal"]


SHOPS = ["City Metro", "City Metro", "H&M", "7-Eleven", "Store 24", "Total Energies", "Tea & Co"]
DETAILS = ["card 1234", "ref 77 of March", "by phone"]
LAYOUTS = [
    "{:12}{:22}{:>10}",
    "{}  {}  {}",
    "{};{};{}",
    "{}\t{}\t{}",
    "| {} | {} | {} |",
    "{} {} {}",
]


def sections(rng):
    """A statement under headings, over pages that may end within a record, and its records."""
    layout = rng.choice(LAYOUTS)
    row, wraps = layout.format, " " in layout and "|" not in layout and rng.random() < 0.7
    header, has_totals = row("Booked", "Name", "Value"), rng.random() < 0.5
    height, repeats_header = rng.randint(15, 50), rng.random() < 0.7
    lines, records, pages = ["Elm Bank", ""], [], itertools.count(2)

    def add(line):
        if len(lines) % height == 0:
            top = rng.choice(["", "\f"]) + f"Elm Bank, page {next(pages)} of 9"
            lines.extend(["", top, *[header] * repeats_header])
        lines.append(line)

    for kind in rng.choices(["deposit", "withdrawal"], k=rng.randint(1, 3)):
        lines += [f"{kind.title()}s", header]
        total = 0
        for _ in range(rng.choice([2, 9, 40])):
            day, shop = datetime.date(2026, 3, rng.randint(1, 3)), rng.choice(SHOPS)
            amount = rng.choice(["2.80", "2.80", "-5.00", "1,200.00"])
            details = rng.sample(DETAILS, rng.randint(0, 2) * wraps)
            for line in (row(f"{day}", shop, amount), *(f"{'':12}{each}" for each in details)):
                add(line)
            records.append(
                Entry(day, " ".join([shop, *details]), float(amount.replace(",", "")), kind)
            )
            total += records[-1].sum
        lines += [row("Total", "", f"{total:.2f}")] * has_totals + [""]
    return "\n".join(lines), records


def read_sections(request):
    found, kind = [], None
    for line in request.text.split("\n"):
        if line in ("Deposits", "Withdrawals"):
            kind = line[:-1].lower()
        elif row := re.fullmatch(r"\W*(2026-03-0\d)\W+(\w.*?)[\s;|]+([\d,-]+\.\d\d)\W*", line):
            amount = float(row[3].replace(",", ""))
            found.append({"day": row[1], "party": row[2], "sum": amount, "kind": kind})
        elif line.strip() in DETAILS:
            found[-1]["party"] += f" {line.strip()}"
    return json.dumps(found)


@pytest.mark.parametrize("seed", range(30))
async def test_headed_sections_and_records_that_cross_pages_are_the_truth(scripted, seed):
    text, records = sections(random.Random(seed))
    model, script = scripted(default=read_sections, window=1000)
    found = await model.extract_all_with_evidence(text, Entry)
    assert (found.output, found.unused) == (records, ())
    assert len(script.requests) == 1
    starts = [found.spans[f"/{index}/sum"].start for index in range(len(records))]
    assert starts == sorted(set(starts))


@dataclass
class Payment:
    date: str
    description: str
    amount: float


async def test_a_long_table_takes_no_more_requests_than_a_short_one(small):
    model, script = small()
    text = "Date,Description,Amount\n" + "".join(f"1/3,Shop {n},{n}.50\n" for n in range(2000))
    fractions = []
    found = await model.extract_all(text, Payment, on_progress=fractions.append)
    assert found == [Payment("1/3", f"Shop {n}", n + 0.5) for n in range(2000)]
    assert len(script.requests) == 1
    assert (fractions == sorted(fractions), 10 < len(fractions) <= 101, fractions[-1]) == (
        True,
        True,
        1,
    )


async def test_columns_that_move_and_move_back_keep_their_names(small):
    usual, moved = (
        "Date,Description,Amount\n1/3,Tea,2.80\n",
        "Description,Date,Amount\nTea,1/3,2.80\n",
    )
    model, _ = small()
    assert (
        await model.extract_all(usual + moved + usual, Payment) == [Payment("1/3", "Tea", 2.8)] * 3
    )


INVOICE = page("""
    Elm B.V.                       Factuur:   9935
    Weena 664                      Datum:     19 april 2014

    Artikel                   Aantal   Per stuk     BTW    Prijs
    Mario Kart 7 3DS          2        € 44,99      21%    € 89,98
    Serienummer: A1
    Leren hoes voor de iPad   1        € 1.069,00   21%    € 1.069,00
    in het zwart
                                       Subtotaal           € 1.158,98
                                       BTW 21%             € 243,39
                                       Totaal              € 1.402,37
""")


@dataclass
class Item:
    product: str
    quantity: int
    unit_price: Decimal
    amount: float


ITEMS = [
    Item("Mario Kart 7 3DS", 2, Decimal("44.99"), 89.98),
    Item("Leren hoes voor de iPad in het zwart", 1, Decimal(1069), 1069),
]


def read_item(cells):
    price, amount = (float(re.sub(r"\D", "", cells[name])) / 100 for name in ("Per stuk", "Prijs"))
    name = cells["Artikel"].split(" Serie")[0]
    return {
        "product": name,
        "quantity": int(cells["Aantal"]),
        "unit_price": price,
        "amount": amount,
    }


@pytest.mark.parametrize("order", [1, -1])
async def test_the_model_says_which_column_is_which_field_in_any_order(small, order):
    fields = [(field.name, field.type) for field in dataclasses.fields(Item)][::order]
    model, _ = small(read_item)
    found = await model.extract_all_with_evidence(INVOICE, dataclasses.make_dataclass("I", fields))
    assert [Item(**vars(each)) for each in found.output] == ITEMS
    assert INVOICE[slice(*found.spans["/1/amount"])] == "€ 1.069,00"
    assert (found.unused, doubtful(found)) == ((), ["/0/product"])  # Its serial number is left out.


async def test_a_column_that_is_only_guessed_is_doubtful(small):
    model, _ = small()
    found = await model.extract_all_with_evidence(INVOICE, Item)
    assert [each.quantity for each in found.output] == [2, 1]
    assert max(found.confidence["/0/amount"], found.confidence["/0/unit_price"]) < 0.8


@pytest.mark.parametrize(
    "example",
    [
        (
            INVOICE.replace("44,99", "10,00").replace("Mario", "Luigi"),
            [Item("Luigi Kart 7 3DS", 2, Decimal("89.98"), 10)],
        ),
        ("Cable   3   € 2,00   21%   € 6,00", Item("Cable", 3, Decimal(6), 2)),
    ],
    ids=["document", "line"],
)
async def test_examples_teach_the_mapping_and_then_no_model_is_asked(small, example):
    model, script = small(read_item)
    first, _ = await model.extract_all(INVOICE, Item, examples=[example])
    assert (first.unit_price, first.amount, script.requests) == (Decimal("89.98"), 44.99, [])


ACCOUNT = page("""
    Date     Description                   {:>9}  {:>9}    Balance
    01 Mar   Balance brought forward                               100.00
    02 Mar   Gas                               45.00                55.00
             Tea                                5.00                50.00
    03 Mar   Salary                                      200.00    250.00
    04 Mar   New Balance shoes                 80.00               170.00
             Balance carried forward                               170.00
""")


@pytest.mark.parametrize(
    "names", [("Paid out", "Paid in"), ("Soll", "Haben"), ("Veloitus", "Hyvitys")]
)
async def test_two_columns_are_one_signed_amount_and_a_blank_date_is_the_one_above(small, names):
    model, _ = small()
    found = await model.extract_all_with_evidence(ACCOUNT.format(*names), Payment)
    assert [dataclasses.astuple(each) for each in found.output] == [
        ("02 Mar", "Gas", -45),
        ("02 Mar", "Tea", -5),
        ("03 Mar", "Salary", 200),
        ("04 Mar", "New Balance shoes", -80),
    ]
    assert found.unused == ()


async def test_two_columns_may_be_two_fields_or_an_amount_and_its_side(small):
    @dataclass
    class Sided:
        amount: float
        type: Literal["credit", "debit"]

    @dataclass
    class Apart:
        debit: float | None
        credit: float | None

    model, _ = small()
    text = ACCOUNT.format("Debit", "Credit")
    assert (await model.extract_all(text, Sided))[1:3] == [Sided(5, "debit"), Sided(200, "credit")]
    assert (await model.extract_all(text, Apart))[1:3] == [Apart(5, None), Apart(None, 200)]


@pytest.mark.parametrize(
    ("cells", "amounts"),
    [
        (["4.20", "9.00 CR"], [4.2, -9]),
        (["4.20 DR", "9.00 CR"], [-4.2, 9]),
        (["4,20 S", "9,00 H"], [-4.2, 9]),
        (["(4.20)", "9.00-"], [-4.2, -9]),
    ],
)
async def test_a_mark_beside_an_amount_is_its_sign(small, cells, amounts):
    model, _ = small()
    text = "Date   Description   Amount\n" + "".join(f"1/3    Tea           {c}\n" for c in cells)
    assert [each.amount for each in await model.extract_all(text, Payment)] == amounts


async def test_only_a_field_that_no_column_holds_is_asked_row_by_row(small):
    @dataclass
    class Sorted(Payment):
        category: Literal["food", "travel"]

    def reply(cells):
        return {"category": "food" if cells["Description"] == "Tea" else "travel"}

    model, script = small(reply)
    text = "Date;Description;Amount\n1/3;Tea;2.80\n1/3;Tea;2.80\n2/3;Bus;1.00\n"
    found = await model.extract_all(text, Sorted)
    assert [each.category for each in found] == ["food", "food", "travel"]
    assert [list(r.constraint["properties"]) for r in script.requests[-2:]] == [["category"]] * 2


LOSSY = page("""
    Date        Description     Amount
    01/03/2026  Tea               2.80
    02/03/2026  Bus            pending
    03/03/2026  Gas              45.00
    Total                        47.80

    Please note this late entry, which has been added after the statement was closed:
    04/03/2026 Rent 900.00
""")


async def test_lines_that_look_like_the_records_and_give_none_are_shown(small):
    model, _ = small()
    found = await model.extract_all_with_evidence(LOSSY, Payment)
    assert [each.description for each in found.output] == ["Tea", "Gas"]
    assert unused(found) == ["02/03/2026 Bus pending", "04/03/2026 Rent 900.00"]
    with pytest.warns(UserWarning, match="2 lines look like the records.*Bus") as caught:
        await model.extract_all(LOSSY, Payment)
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="2 lines"):
        assert len([each async for each in model.extract_all_stream(LOSSY, Payment)]) == 2


async def test_a_record_in_the_prose_around_a_table_is_shown(small):
    prose = "We hope that all is well.\nA fee of 9.00 for the safe was\ntaken on 4 March 2026."
    table = "Date        Description   Amount\n01/03/2026  Tea             2.80\n"
    model, _ = small()
    found = await model.extract_all_with_evidence(f"Elm Bank\n\n{table}\n{prose}", Payment)
    assert found.read == ((0, len(found.text)),)
    assert unused(found) == prose.split("\n")[1:]


async def test_a_line_that_is_a_heading_or_the_end_of_a_cell_is_shown(small):
    text = page("""
        Description  Date  Amount
        United       1/3     2.80
        Kingdom
        Isle of      2/3     1.00
        man
    """)
    model, _ = small()
    found = await model.extract_all_with_evidence(text, Payment)
    assert unused(found) == ["Kingdom"]


async def test_rows_that_only_their_words_part_are_doubtful(small):
    rows = [
        "Scale          Use\n",
        "Visual analog  A line on which a\n               mark is made.\n",
    ]
    rows += ["Checklist      Yes or no.\n", "Pictures       Faces.\n"]
    schema = dataclasses.make_dataclass("Scale", [("scale", str), ("use", str)])
    model, _ = small()
    wrapped = await model.extract_all_with_evidence("".join(rows), schema)
    plain = await model.extract_all_with_evidence("".join([rows[0], *rows[2:]]), schema)
    assert (len(doubtful(wrapped)), len(plain.output), doubtful(plain)) == (6, 2, [])


CONTACTS = "".join(f"Name{n} Lee\nElm{n} Road\nTown{n} West\n" for n in range(60))


@pytest.mark.parametrize("between", ["\n", ". "], ids=["lines", "sentences"])
async def test_a_record_that_nothing_sets_apart_is_not_cut_in_two(scripted, between):
    def read(text):
        found = re.findall(r"(Name\d+) Lee(?:\W+(Elm\d+) Road)?(?:\W+(Town\d+))?", text)
        return [dict(zip(("name", "road", "town"), each, strict=True)) for each in found]

    text = CONTACTS.replace("\n", between)
    for window in (400, 450, 500):
        model, _ = scripted(
            default=lambda r: json.dumps(read(r.messages[0].parts[-1].text)), window=window
        )
        found = await model.extract_all_with_evidence(text, dict)
        assert (found.output, found.unused, doubtful(found)) == (read(text), (), [])


async def test_a_record_at_a_cut_that_cannot_be_found_in_the_text_is_doubtful(scripted):
    model, script = scripted(default='[{"name": "Nobody"}]', window=400)
    found = await model.extract_all_with_evidence(CONTACTS, dict)
    assert len(doubtful(found)) == len(script.requests) - 1 > 0


async def test_lines_that_a_small_model_reads_alone_and_makes_nothing_of_are_shown(small):
    model, _ = small(lambda cells: "[]")
    found = await model.extract_all_with_evidence(CONTACTS, Payment)
    assert unused(found) == CONTACTS.splitlines()


async def test_a_row_that_the_model_passes_over_is_shown_and_one_that_it_doubles_is_dropped(
    scripted,
):
    model, _ = scripted('[{"a": "Tea", "b": 2.8}, {"a": "Tea", "b": 2.8}, {"a": "Gas", "b": 45}]')
    found = await model.extract_all_with_evidence("Tea 2.80\nBus 1.00\nGas 45.00", dict)
    assert ([each["a"] for each in found.output], unused(found)) == (["Tea", "Gas"], ["Bus 1.00"])


async def test_a_large_model_follows_instructions_on_every_row(scripted):
    model, _ = scripted('[{"date": "2/3", "description": "BUS", "amount": 1}]')
    text = "Date;Description;Amount\n1/3;Tea;2.80\n2/3;Bus;1.00\n"
    with warnings.catch_warnings(action="ignore"):
        found = await model.extract_all(text, Payment, system="Only fares, in capitals.")
    assert found == [Payment("2/3", "BUS", 1)]


async def test_the_reader_s_own_table_is_used_and_a_doubtful_word_lowers_its_value(small):
    text = "Date Description Amount 1/3 Tea 2.80 2/3 Bus 1.00"
    spans = [pagelm.Span(*word.span()) for word in re.finditer(r"\S+", text)]
    box = pagelm.Box(1, 0, 0, 1, 1)
    words = [pagelm.Word(span, box, 0.5 if span == spans[-1] else 1) for span in spans]
    table = pagelm.Table(None, (), tuple(tuple(spans[at : at + 3]) for at in (0, 3, 6)))
    model, _ = small()
    found = await model.extract_all_with_evidence(
        pagelm.Document(text, words=words, tables=(table,)), Payment
    )
    assert found.output == [Payment("1/3", "Tea", 2.8), Payment("2/3", "Bus", 1)]
    assert found.confidence["/1/amount"] < 0.5 < 0.9 < found.confidence["/0/amount"]


@dataclass
class Order:
    number: int
    lines: list[Item]


def read_order(cells):
    return read_item(cells) if "Artikel" in cells else {"number": 9935}


async def test_a_list_inside_a_record_is_copied_and_the_rest_is_asked_without_it(small):
    model, script = small(read_order)
    async with model.extract_stream(INVOICE, Order) as stream:
        events = [event async for event in stream]
    reply = stream.reply
    assert (reply.output, reply.unused) == (Order(9935, ITEMS), ())
    assert list(script.requests[-1].constraint["properties"]) == ["number"]
    assert INVOICE[slice(*reply.spans["/lines/0/quantity"])] == "2"
    assert reply.usage.requests == len(script.requests)
    assert events[-1] == pagelm.PartialOutput(json.loads(reply.text))
    assert await model.extract(INVOICE, list[Item]) == ITEMS


async def test_a_large_model_s_own_list_shows_the_columns_and_loses_its_total(scripted):
    item = {"product": "Mario Kart 7 3DS", "quantity": 2, "unit_price": 44.99, "amount": 89.98}
    other = {"product": ITEMS[1].product, "quantity": 1, "unit_price": 1069, "amount": 1069}
    total = {"product": "Subtotaal", "quantity": 1, "unit_price": 1158.98, "amount": 1158.98}
    model, _ = scripted({"number": 9935, "lines": [item, other, total]})
    assert await model.extract(INVOICE, Order) == Order(9935, ITEMS)


async def test_a_list_inside_a_record_is_whole_however_long_the_text(scripted):
    @dataclass
    class Note:
        number: int

    @dataclass
    class Diary:
        owner: str
        notes: list[Note]

    def reply(request):
        notes = [{"number": int(n)} for n in re.findall(r"Note (\d+) ", request.text)]
        return json.dumps(notes if request.constraint["type"] == "array" else {"owner": "Ann"})

    model, _ = scripted(default=reply, window=1000)
    text = "Kept by Ann.\n\n" + "".join(f"Note {n} says that all is well.\n" for n in range(400))
    assert await model.extract(text, Diary) == Diary("Ann", [Note(n) for n in range(400)])


async def test_a_summary_above_the_rows_and_a_table_of_balances_below_are_left_out(small):
    text = page("""
        SUMMARY
        Beginning                                  $1,000.00
        Additions                                   2,500.00

        ADDITIONS
        DATE     DESCRIPTION                                AMOUNT
        01/08    Payroll ID: 99123                       $2,500.00
        Total Additions                                  $2,500.00

        FEES
        DATE     DESCRIPTION                                AMOUNT
        01/02    Card                                       $45.67
        01/05    A name that is much too long for its column 100.00

        DAILY
        DATE        AMOUNT
        01/02      $954.33
        01/05       854.33
    """)
    model, _ = small()
    found = await model.extract_all_with_evidence(text, Payment)
    assert ([each.amount for each in found.output], found.unused) == ([2500, 45.67, 100], ())


async def test_a_small_model_reads_prose_entry_by_entry_and_only_stated_records_count():
    @dataclass
    class Job:
        title: str
        employer: str
        since: int

    def reply(request):
        text = request.text.removeprefix("Text: ")
        title, employer = re.findall(r"\w[\w ]+", text)[:2]
        since = re.search(r"20\d\d", text)
        job = {"title": title, "employer": employer, "since": int(since[0]) if since else 1999}
        return json.dumps([job, job])

    jobs = [
        Job(title, "Elm Ltd", 2020 - 2 * n) for n, title in enumerate(["Chef", "Cook", "Porter"])
    ]
    entries = "\n\n".join(
        f"{job.title}, {job.employer}\nSince {job.since} in Leeds" for job in jobs
    )
    text = f"WORK\n\n{entries}\n\nSCHOOL\n\nDiploma, Oak College\nIn 2012\n\nSKILLS\nSauces, bread"
    model = pagelm.get_model(backend=SmallModel(default=reply))
    found = await model.extract_all_with_evidence(text, Job)
    await model.dispose()
    assert (found.output, unused(found)) == (jobs, ["Diploma, Oak College", "In 2012"])
