"""Given a model that makes no mistake, `extract_all` must make none."""

import asyncio
import csv
import datetime
import io
import json
import random
import re
import textwrap
from dataclasses import dataclass

import pytest

import pagelm
from pagelm.testing import Fail, ScriptedModel, Stall

pytestmark = pytest.mark.filterwarnings("error:.*like the records and gave none")

SHOPS = ["City Metro", "City Metro", "City Metro", "H&M", "7-Eleven", "Store 24", "Tea, Jam & Co"]
NAMES = ["Ann Berg", "Bo", "Cy O'Neil", "DJ"]


# Each kind of text is a writer and a reader. A reader takes a record from wherever it sees one, so
# whatever is shown twice is extracted twice.
def statement(rng):
    lines, gap, most = rng.choice([[], ["Elm Bank", "Account: 12 3456", ""]]), rng.random(), 30
    most = rng.choice([1, 3, most])
    for day in range(1, rng.randint(2, 29)):
        lines += [""] * (gap < 0.4) + [f"{day} March 2026"]
        for _ in range(rng.randint(1, most)):
            lines.append(f"{rng.choice(SHOPS)} {rng.choice(['2.80', '2.80', '-5.00', '1,200.00'])}")
            if gap > 0.8 and rng.random() < 0.05:
                lines += ["", "Page 2 of 9", ""]
    return rng.choice(["\n", "\r\n"]).join(lines)


def read_statement(text):
    day = None
    for line in text.splitlines():
        if re.fullmatch(r"\d+ March 2026", line):
            day = line
        elif row := re.fullmatch(r"(.+) (\S+\.\d\d)", line):
            yield {"day": day, "shop": row[1], "amount": row[2]}


def table(rng):
    columns, file = rng.sample(["who", "where", "note"], 3), io.StringIO()
    notes = rng.choice([["1", "2"], ["ok", "late"], ["ok", "a, b", 'one\n\n"two"\nthree']])
    file.write(rng.choice(["", "Visits\n", "Visits, all of them\n\n"]))
    writer = csv.DictWriter(file, columns, delimiter=rng.choice(",;\t|"), lineterminator="\n")
    writer.writeheader()
    for _ in range(rng.randint(1, 150)):
        writer.writerow({"who": rng.choice(NAMES), "where": "Oslo", "note": rng.choice(notes)})
    return file.getvalue()


def read_table(text):
    if header := re.search(r"^(?:who|where|note)(\W)\w+\1\w+$", text, re.MULTILINE):
        rows = csv.DictReader(io.StringIO(text[header.start() :]), delimiter=header[1])
        yield from (row for row in rows if row["where"] == "Oslo")


HEADERS = [
    ["Item", "Price", "Qty."],
    ["Item", "Price", "In stock?"],
    ["Article", "Cost", "Count"],
    ["Country", "2025", "2026"],
    ["Who are you?", "How did you hear of us?", "Would you come again?"],
]
TITLES = ["Stock report", "Stock, Oslo, March", "Printed on 3 March.", "Shop: Elm Road", ""]
ROW_FORMATS = ["{},{},{}", "{}\t{}\t{}", "{}; {}; {}", "| {} | {} | {} |", "{:14}  {:25}  {}"]


def reports(rng):
    lines = []
    for header in rng.sample(HEADERS, rng.randint(1, 3)):
        row, cells = rng.choice(ROW_FORMATS).format, rng.choice([["3", "12"], ["few", "Yes."]])
        lines += [*rng.sample(TITLES, rng.randint(0, 4)), row(*header)]
        lines += ["|---|---|---|"] * lines[-1].startswith("|")
        for page in rng.choice([[[""]], [["", "Page 2", ""], [""]]]):
            lines += [row("Bolt", *rng.choices(cells, k=2)) for _ in range(rng.randint(5, 60))]
            lines += page
    return "\n".join(lines)


def read_reports(text):
    header = None
    for line in text.splitlines():
        cells = re.split(r"\s*[,;|\t]\s*| {2,}", line.strip("| "))
        if cells in HEADERS:
            header = cells
        elif header and cells[0] == "Bolt":
            yield dict(zip(header, cells, strict=True))


def bare_table(rng):
    rows = (f"{rng.choice(NAMES)};{rng.choice(['Oslo', 'Rome'])}" for _ in range(200))
    return "\n".join(rows)


def read_bare_table(text):
    return ({"who": who, "where": at} for who, at in re.findall(r"(.+);(.+)", text))


def log(rng):
    messages = ["disk full", "retry 3 of 5", "a=1, b=2", "Done. Next", "failed\n  at f\n  at g"]
    return "".join(
        f"2026-03-03 10:00:0{rng.randint(0, 1)} {rng.choice(['INFO', 'WARN'])} "
        f"{rng.choice(messages)}\n"
        for _ in range(rng.randint(1, 150))
    )


def read_log(text):
    entries = re.findall(r"\d (INFO|WARN) (.+(?:\n  .+)*)", text)
    return ({"level": level, "message": message} for level, message in entries)


def tickets(rng):
    between, text = rng.choice(["", "\n", "---\n", "\n---\n\n"]), rng.choice(["", "Tickets\n\n"])
    sections, body = rng.random() < 0.5, rng.choice(["", "It broke.\n"])
    for number in range(rng.randint(1, 80)):
        if sections and (not number or rng.random() < 0.1):
            text += f"# Team {number}\n"
        text += f"Ticket {number % 3}\nFrom: {rng.choice(NAMES)}\n{body}"
        text += (
            rng.choice(["", "Phone: 555\n"]) + f"Level: {rng.choice(['low', 'high'])}\n{between}"
        )
    return text


def read_tickets(text):
    found, team = [], None
    for line in text.splitlines():
        if line.startswith("# "):
            team = line
        elif re.fullmatch(r"Ticket \d", line):
            found.append({"team": team, "id": line})
        elif field := re.fullmatch(r"(From|Phone|Level): (.+)", line):
            found = found or [{}]
            found[-1][field[1]] = field[2]
    return found


def prose(rng):
    sentences = (
        f"On that day {rng.choice(NAMES)} paid {rng.randint(1, 3)} coins." for _ in range(99)
    )
    return textwrap.fill(" ".join(sentences), rng.choice([37, 72, 10_000]))


def read_prose(text):
    found = re.findall(r"On that day ([\w' ]+) paid (\d) coins", " ".join(text.split()))
    return ({"who": who, "paid": paid} for who, paid in found)


def perfect(read):
    return lambda request: json.dumps(list(read(request.text)))


KINDS = [statement, table, reports, bare_table, log, tickets, prose]


@pytest.mark.parametrize("write", KINDS)
async def test_the_result_is_the_truth_for_any_text_and_window(scripted, write):
    read = globals()[f"read_{write.__name__}"]
    for seed in range(25):
        rng = random.Random(seed)
        text, window = write(rng), rng.choice([200, 300, 500, 1000, 4000]) + rng.randrange(50)
        model, script = scripted(default=perfect(read), window=window)
        assert await model.extract_all(text, {"type": "object"}) == list(read(text)), seed
        assert not script.aborted


@pytest.mark.parametrize(
    ("headings", "rows"),
    [
        (["2026年3月1日", "2026年3月2日"], ["地下鉄 280円", "本 900円"]),
        (["1 March 2026 balance 34.50", "2 March 2026 balance 9.00"], ["Metro 2.80", "Tea 1.00"]),
        (["Monday, March 2, 2026", "Friday, March 6, 2026"], ["Metro, 2.80", "Tea, 1.00"]),
        (["Fruit:", "Dairy and eggs:", "FROZEN:"], ["- Shell 24", "- Tesco"]),
        (["\nMeeting of 1 March.", "\nMeeting of 2 March."], ["Ann will call.", "Bo will write."]),
        (["name,city,qty", "qty,name,city"], ["Ann,Oslo,1", "2,Bo,Rome"]),
    ],
)
async def test_a_row_is_read_under_its_own_heading(scripted, headings, rows):
    def read(text):
        heading = None
        for line in text.splitlines():
            if line in map(str.strip, headings):
                heading = line
            elif line in rows:
                yield {"heading": heading, "row": line}

    rng = random.Random(1)
    sections = ([heading, *rng.choices(rows, k=rng.randint(5, 60))] for heading in headings * 2)
    text = "\n".join(line for section in sections for line in section)
    model, _ = scripted(default=perfect(read), window=500)
    assert await model.extract_all(text, dict) == list(read(text))


@pytest.mark.parametrize(
    ("records", "between"),
    [
        (["Subject: Hi\n\nCome at 5\n\nBye", "Subject: No\n\nToo early\n\nAnn"], "\n---\n"),
        (["Ann Lee\n1 Elm Road\nLeeds", "Bo\n22 High Street\nYork"], "\n"),
        (["Ann Lee\nElm Road\nLeeds\nEngland", "Bo\nHigh Street\nYork\nEngland"], "\n\n"),
        (["03/01 Shell 24\nRef 1 2.80", *["03/02 eBay\nRef 2 5.00"] * 9], "\n"),
    ],
)
async def test_a_record_of_several_lines_stays_whole(scripted, records, between):
    def read(text):
        return ({"text": each} for each in re.findall("|".join(map(re.escape, records)), text))

    text = between.join(records * 12)
    for window in range(400, 600, 40):
        model, _ = scripted(default=perfect(read), window=window)
        assert await model.extract_all(text, dict) == list(read(text))


@pytest.mark.parametrize(
    ("above", "header", "row"),
    [
        ("Stock report\n", "Item,Price,Qty.", "Bolt,3,7"),
        ("Stock report\n", "Item,Price,In stock?", "Bolt,3,7"),
        ("Stock, Oslo, March\n", "Item,Price,Qty", "Bolt,3,7"),
        ("Survey\n", "Name," + "How satisfied were you with it?," * 5 + "Why?", "Bo,1,2,3,4,5,No."),
        ("Elm Ltd\nOslo\nStock\nMarch\nDraft\nBy Ann\nFor Bo\n", "First Last City", "Ann Lee Oslo"),
        ("", "Name,Q1,Q2\n,EUR,USD", "Ann,1,2"),
        ("", "名前，都市", "田中，東京"),
        ("Ann,Oslo\n" * 200 + "\nMoved\n", "to,who", "Rome,Bo"),
    ],
    ids=range(8),
)
async def test_a_header_is_shown_whatever_it_looks_like(scripted, above, header, row):
    def read(text):
        rows = text.partition(header)[2].count(row)
        return [{"bare": True}] * text.count("Ann,Oslo") + [{"row": row}] * rows

    text = f"{above}{header}\n" + f"{row}\n" * 500
    model, _ = scripted(default=perfect(read), window=1200)
    assert await model.extract_all(text, dict) == read(text)


async def test_equal_records_are_all_kept_in_the_model_s_order(scripted):
    model, script = scripted(default=perfect(read_statement))
    found = await model.extract_all("3 March 2026\nCity Metro 2.80\nCity Metro 2.80", dict)
    assert found == [{"day": "3 March 2026", "shop": "City Metro", "amount": "2.80"}] * 2
    assert len(script.requests) == 1


VISITS = "who,where,note\n" + "".join(f"Ann,Oslo,{number}\n" for number in range(300))


async def test_a_piece_is_the_last_part_and_the_header_comes_before_it(scripted):
    model, script = scripted(default=perfect(read_table), window=500)
    await model.extract_all(VISITS, dict)
    first, *rest = (request.messages[0].parts for request in script.requests)
    assert first[0].text + "".join(piece.text for _, piece in rest) == VISITS
    assert all("\nwho,where,note\n" in context.text for context, _ in rest)


async def test_a_record_imagined_in_the_header_costs_neither_the_header_nor_a_repeat(scripted):
    def reply(request):
        return json.dumps([{"who": "who"}, *read_table(request.text)][request.text[:16] == first :])

    first = VISITS[:16]
    model, _ = scripted(default=reply, window=500)
    assert await model.extract_all(VISITS, dict) == list(read_table(VISITS))


def until_row_200(then):
    return lambda r: (
        then if "Oslo,200\n" in repr(r).replace("\\n", "\n") else perfect(read_table)(r)
    )


@pytest.mark.parametrize("fault", ["no", Fail("NotReadableError", "Unsafe.")])
async def test_records_come_as_they_are_found_and_an_error_carries_them(scripted, fault):
    model, _ = scripted(default=until_row_200(fault), window=500)
    given = []
    with pytest.raises(pagelm.PagelmError) as streamed:
        async for record in model.extract_all_stream(VISITS, dict):
            given.append(record)
    with pytest.raises(pagelm.PagelmError) as raised:
        await model.extract_all(VISITS, dict)
    assert 150 < len(given) <= 200
    assert given == list(read_table(VISITS))[: len(given)]
    assert streamed.value.records == raised.value.records == given


async def test_a_stop_keeps_what_was_found(scripted):
    model, _ = scripted(default=until_row_200(Stall()), window=500)
    task = asyncio.create_task(model.extract_all(VISITS, dict))
    await asyncio.sleep(1)
    task.cancel()
    with pytest.raises(asyncio.CancelledError) as stopped:
        await task
    assert 150 < len(found := stopped.value.records) <= 200
    assert found == list(read_table(VISITS))[: len(found)]


async def test_the_open_model_s_records_fit_the_caller_s_schema():
    @dataclass
    class Visit:
        day: datetime.date
        note: str = "none"

    open_model = ScriptedModel(default='[{"day": "2026-03-03", "note": null}]')
    model = pagelm.get_model(backend=ScriptedModel(availability="unavailable"), fallback=open_model)
    assert await model.extract_all("2026-03-03", Visit) == [Visit(datetime.date(2026, 3, 3))]
    schema = pagelm.Schema(Visit).json_schema
    assert await model.extract_all("2026-03-03", schema) == [{"day": "2026-03-03"}]
    await model.dispose()


async def test_the_evidence_points_into_each_record_s_own_row(scripted):
    model, _ = scripted(default=perfect(read_table))
    text = "who,where,note\nAnn,Oslo,a1\nBo,Oslo,b2\n"
    found = await model.extract_all_with_evidence(text, dict)
    assert text[slice(*found.spans["/1/note"])] == "b2"
