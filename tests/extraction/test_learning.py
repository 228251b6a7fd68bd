"""What examples teach, with a model that gives no probabilities."""

import pytest

from extraction.slips import SLIP, slip, slips

CASES = slips(100, 8)


def careless(request):
    """It takes the first line and the net weight, and always finds a seal."""
    text, value = next(case for case in CASES if case[0] == request.text)
    net = float(text.split("Netto ")[1].split()[0])
    return value | {"carrier": text.splitlines()[0], "gross": net, "seal": "Sign on arrival"}


async def test_examples_put_a_careless_model_right(scripted):
    model, _ = scripted(default=careless)
    assert (await model.evaluate(CASES, SLIP)).accuracy < 0.6
    assert (await model.evaluate(CASES, SLIP, examples=slips(0, 10))).mistakes == []


async def test_one_wrong_example_among_ten_is_outvoted(scripted):
    model, _ = scripted(default=careless)
    text, value = slip(10)
    wrong = {"carrier": "Sign on arrival", "gross": float(text.split("Tara ")[1].split()[0])}
    examples = [*slips(0, 9), (text, value | wrong)]
    assert (await model.evaluate(CASES, SLIP, examples=examples)).mistakes == []


async def test_where_the_ranker_is_sure_no_model_is_asked(scripted):
    model, script = scripted()
    text, value = CASES[0]
    found = await model.extract_with_evidence(text, SLIP, examples=slips(0, 40))
    assert (found.output, script.requests) == (value, [])
    assert min(found.confidence.values()) >= 0.9
    assert text[: found.spans["/gross"].start].endswith("Brutto ")


async def test_a_text_unlike_the_examples_is_left_to_the_model(scripted):
    text = "On 5 May 2025 we handed 80.5 kg to Rook Haulage at the Tern Yard depot."
    value = {"carrier": "Rook Haulage", "depot": "Tern Yard", "shipped": "2025-05-05"}
    value |= {"gross": 80.5, "seal": None}
    model, _ = scripted(value)
    assert await model.extract(text, SLIP, examples=slips(0, 40)) == value


@pytest.mark.parametrize("count", [1, 2])
async def test_one_or_two_examples_overrule_no_model(scripted, count):
    text, value = CASES[0]
    written = value | {"carrier": "Sign on arrival", "seal": None}
    model, _ = scripted(written)
    found = await model.extract_with_evidence(text, SLIP, examples=slips(0, count))
    assert found.output == written
    assert found.confidence["/carrier"] < 0.5


async def test_with_examples_there_is_a_confidence_and_agreement_raises_it(scripted):
    text, value = CASES[1]
    model, _ = scripted(value, value | {"carrier": "Pallet 0"})
    agreed, disputed = [
        await model.extract_with_evidence(text, SLIP, examples=slips(0, 2)) for _ in range(2)
    ]
    assert 1 > agreed.confidence["/carrier"] > disputed.confidence["/carrier"] > 0


async def test_the_same_examples_give_the_same_answers_however_they_came(scripted):
    text, examples = CASES[2][0], slips(0, 12)
    grown, fresh = (scripted(default=careless)[0] for _ in range(2))
    for known in (slips(50, 4), examples[:5], examples[3:], examples):
        found = await grown.extract_with_evidence(text, SLIP, examples=known)
    assert await fresh.extract_with_evidence(text, SLIP, examples=examples[::-1]) == found


async def test_examples_settle_which_number_of_a_date_is_the_month(scripted):
    text, value = next(each for each in slips(200, 50) if int(each[1]["shipped"][-2:]) == 11)
    model, _ = scripted()
    found = await model.extract_with_evidence(text, SLIP, examples=slips(0, 40))
    assert found.output["shipped"] == value["shipped"]
    assert found.confidence["/shipped"] > 0.8


async def test_any_number_of_examples_fits_a_small_window(scripted):
    text = "Nothing like the others"
    model, script = scripted(CASES[0][1], window=1000)
    await model.probe()
    await model.extract(text, SLIP, examples=slips(0, 120))
    assert 0 < len(script.requests[0].examples) < 5


@pytest.mark.parametrize("count", [5, 30])
async def test_examples_that_foretell_nothing_do_not_overrule_the_model(scripted, count):
    words = "owl pike quail rook swan tern vole wren yak adder bream crow dace eel finch".split()  # noqa: SIM905

    def case(number):
        line = [words[(number * step + step * step) % 15] for step in (1, 2, 4, 7, 8)]
        return f"{' '.join(line)} {number}", {"pick": line[(number * number + number // 3) % 5]}

    cases = dict(map(case, range(100, 120)))
    model, _ = scripted(default=lambda request: cases[request.text])
    schema = {"type": "object", "properties": {"pick": {"type": "string"}}, "required": ["pick"]}
    report = await model.evaluate(cases.items(), schema, examples=map(case, range(count)))
    assert report.accuracy >= 0.9
