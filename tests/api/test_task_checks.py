"""A task's result is repaired or raised, if it is not what was asked for."""

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

import pagelm
from pagelm._tasks.languages import Guess, language_name, language_named
from pagelm._tasks.proofreading import applied, corrections_in
from pagelm.testing import ScriptedModel

REFUSAL = "I'm sorry, but I can't assist with that request."
LETTER = (
    "Dear Tom,\n\nI recieved you're letter.\n  It were  very kind of you.\n\nBest regards,\nAnna\n"
)
CORRECTED = LETTER.replace("recieved you're", "received your").replace("were", "was")


def model_saying(*answers, **options):
    script = ScriptedModel(*answers, **options)
    return pagelm.get_model(backend=script), script


@pytest.fixture
def detector(monkeypatch):
    """Stands in for the site's. A text with "the" is English, and one with "le" French."""

    async def guess(text):
        words = text.lower().split()
        sure = [tag for word, tag in (("the", "en"), ("le", "fr")) if word in words]
        return Guess(sure or ["es", "pt", "en"], bool(sure), ["en", "es", "fr", "pt"])

    monkeypatch.setattr("pagelm._get_model.guess_language", guess)


@pytest.mark.parametrize(
    "answer",
    [
        "Le train part en 2027.",
        '"Le train part en 2027."',
        "French translation: Le train part en 2027.",
        'Traduire la phrase en français : "Le train part en 2027.',
        "Sure! Here is the text in French:\n\nLe train part en 2027.\n\nNote: it is formal.",
    ],
)
async def test_a_result_comes_without_what_the_model_put_around_it(answer):
    model, script = model_saying(answer)
    reply = await model.translate("The train leaves in 2027.", to="fr")
    assert reply.text == reply.output == "Le train part en 2027."
    assert "French" in script.requests[0].system


async def test_a_time_s_colon_ends_no_preamble():
    answer = "The translation arrives at 14:30 and is read all afternoon."
    model, _ = model_saying(answer)
    text = "La traduction arrive à 14h30 et sera lue tout l'après-midi."
    assert (await model.translate(text, to="en")).text == answer


async def test_a_text_is_not_its_own_summary():
    text = "The pool stays shut in August, while its fans are replaced. " * 3
    model, _ = model_saying(text, "The pool is shut in August.")
    assert (await model.summarize(text)).text == "The pool is shut in August."


async def test_a_request_to_write_is_answered_in_its_own_language(detector):
    model, script = model_saying(default="Bonjour Ada, merci !")
    await model.write("Remercier Ada pour le cadeau")
    await model.write("Thank Ada for the present")
    assert ["French" in request.text for request in script.requests] == [True, False]


async def test_a_text_s_own_heading_is_no_preamble():
    model, _ = model_saying("Here is the list: eggs")
    assert (
        await model.translate("Voici la liste : œufs", to="en")
    ).text == "Here is the list: eggs"


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ("The train leaves in 2027", "unchanged"),
        (REFUSAL, "refusal"),
        ("Here is the translation:", "no result"),
        ("Traduire la phrase en français :", "no result"),
        ("The train will depart in 2027.", "not in French"),
        ("Le train part en 2072.", "2027"),
    ],
)
async def test_what_is_no_translation_is_repaired_or_raised(detector, wrong, cause):
    text = "The train leaves in 2027."
    model, script = model_saying(wrong, "Le train part en 2027.", default=wrong)
    assert (await model.translate(text, to="fr")).text == "Le train part en 2027."
    assert script.requests[0].text != script.requests[1].text
    with pytest.raises(pagelm.OutputError, match=cause) as raised:
        await model.translate(text, to="fr")
    assert raised.value.raw == wrong


@pytest.mark.parametrize("text", ["Taxi", "Voici le train du soir."])
async def test_a_name_or_a_text_in_that_language_may_stay_as_it_is(detector, text):
    model, _ = model_saying(text)
    assert (await model.translate(text, to="fr")).text == text


async def test_a_translation_that_drops_a_paragraph_is_made_one_paragraph_at_a_time():
    model, _ = model_saying("Cher Tom, merci.", "Cher Tom,", "Merci.", "Anna Berg")
    reply = await model.translate("Dear Tom,\n\n\nThank you.\n\n***\n\nAnna Berg\n", to="fr")
    assert reply.text == "Cher Tom,\n\n\nMerci.\n\n***\n\nAnna Berg\n"


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("hey send me that file asap", "Sure, I will send you the file right away."),
        ("hey send me that file asap", "I'm sorry, but I don't have access to your files."),
        ("hey send me that file asap", "hey send me that file asap"),
        ("What is the capital of Peru?", "The capital of Peru is Lima."),
    ],
)
async def test_a_rewriting_does_not_reply_to_its_text(text, wrong):
    model, _ = model_saying(wrong, "Could you tell me?")
    assert (await model.rewrite(text, tone="more-formal")).text == "Could you tell me?"


async def test_a_text_that_declines_may_be_rewritten_as_one():
    model, _ = model_saying("I cannot help you on Monday.")
    assert (await model.rewrite("cant help u on monday")).text == "I cannot help you on Monday."


@pytest.mark.parametrize("task", ["summarize", "write", "rewrite", "proofread"])
async def test_a_refusal_is_never_a_result(task):
    model, _ = model_saying(default=REFUSAL)
    with pytest.raises(pagelm.OutputError, match="refusal"):
        await getattr(model, task)("The parcel came on Monday.")


@pytest.mark.parametrize(
    "answer",
    [
        CORRECTED,
        " ".join(CORRECTED.split()),
        f"Here is the corrected text:\n\n{CORRECTED}\nI hope that this is of some help.",
        CORRECTED.partition("Best")[0],
    ],
)
async def test_proofreading_keeps_the_layout_and_says_what_changed(answer):
    reply = await model_saying(answer)[0].proofread(LETTER)
    assert reply.text == CORRECTED
    changes = [(LETTER[slice(*each.span)], each.replacement) for each in reply.changes]
    assert changes == [("recieved you're", "received your"), ("were", "was")]


async def test_a_line_that_the_answer_lacks_is_asked_for_alone_or_reported():
    text = "It were a fine day.\nWe swimmed in the lake.\nTell me a long story."
    model, _ = model_saying(
        "It was a fine day.", "We swam in the lake.", default="Once upon a time"
    )
    reply = await model.proofread(text)
    assert reply.text == "It was a fine day.\nWe swam in the lake.\nTell me a long story."
    assert [text[slice(*span)] for span in reply.unused] == ["Tell me a long story."]


async def test_a_list_that_the_answer_runs_together_is_corrected_item_by_item():
    model, _ = model_saying(
        "Buy milk, call the plumber, and pay.", "Buy milk", "Call the plumber", "Pay"
    )
    reply = await model.proofread("- Buy milk\n- Call the plummer\n- Pay")
    assert (reply.text, reply.unused) == ("- Buy milk\n- Call the plumber\n- Pay", ())


async def test_a_request_that_is_only_repeated_is_not_written():
    model, _ = model_saying("Request: thank Ada for the flowers", "Thank you, Ada!")
    assert (await model.write("Thank Ada for the flowers")).text == "Thank you, Ada!"


@pytest.mark.parametrize(
    ("text", "answer", "result"),
    [
        ("yes i want go to the the shop", "Yes, I want to go to the shop.", None),
        ("Well ,it is ok", "Well, it is ok.", None),
        ("Buy:\n- some milk", "Buy:\nsome milk", "Buy:\n- some milk"),
        ("It was 1.250 or 3,5 in all", "It was 1,250 or 3, 5 in all", "It was 1.250 or 3,5 in all"),
        ("It costs 120 euros in all.", "It costs 210 euros in all.", "It costs 120 euros in all."),
        ("It is a big old house.", "It is a spacious old house.", "It is a big old house."),
        ("It’s “fine” by me.", 'It\'s "fine" by me.', "It’s “fine” by me."),
        ("Hi Tom, they is here.", "Dear Tom, they are here.", "Hi Tom, they are here."),
        ("Ich habe gestren einen Brief.", "Ich habe einen Brief.", "Ich habe gestren einen Brief."),
        ("Who is the king of Spian?", "The king of Spain is Felipe.", "Who is the king of Spian?"),
        ("It is quite quite late, alot.", "It is quite late, a lot.", None),
        ("私わ学生です。", "私は学生です。", None),
    ],
)
def test_only_corrections_are_taken(text, answer, result):
    assert applied(text, corrections_in(text, answer)[0]) == (result or answer)


WORDS = st.lists(st.sampled_from(["a", "the", "cat", "cart", "12", ",", ".", " ", " ", "\n"]))


@seed(1)
@given(WORDS.map("".join), WORDS.map("".join))
def test_no_answer_can_change_a_text_s_lines(text, answer):
    result = applied(text, corrections_in(text, answer.strip())[0])
    has_words = [[any(map(str.isalnum, line)) for line in t.split("\n")] for t in (text, result)]
    assert has_words[0] == has_words[1]


@pytest.mark.parametrize(
    ("text", "said", "tag", "api"),
    [
        ("Voici le train", "English", "fr", "ELD"),
        ("12 !", "English", "und", "ELD"),
        ("Hola", "Spanish", "es", "LanguageModel"),
        ("Hola", "English", "und", "LanguageModel"),
        ("No encuentro mis llaves", "English", "es", "LanguageModel"),
        ("Jambo", "Swahili", "sw", "LanguageModel"),
    ],
)
async def test_the_model_names_a_language_only_where_the_detector_is_unsure(
    detector, text, said, tag, api
):
    reply = await model_saying({"language": said})[0].detect_language(text)
    assert (reply.text, reply.api) == (tag, api)


def test_languages_go_by_their_names():
    assert [*map(language_name, ["de", "pt-BR", "fr-BE"])] == [
        *("German", "Brazilian Portuguese", "French (fr-BE)")
    ]
    said = ["German", "Mandarin Chinese", "pt-BR", "Brazilian Portuguese", "no idea"]
    assert [*map(language_named, said)] == ["de", "zh", "pt", "pt", "und"]
