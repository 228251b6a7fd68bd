"""A real GGUF model in wllama. One page serves all these tests, because loading is slow."""

import pytest

from browser.model.open_model_page import page_with_model, script
from gguf_models import gguf_model

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def tab(browser_with):
    with page_with_model(browser_with(()), str(gguf_model())) as tab:
        yield tab


def test_an_extraction_has_the_texts_own_date_and_amount_and_an_example_s_confidence(tab):
    properties = {"due": {"type": "string", "format": "date"}, "total": {"type": "number"}}
    output, confidence = tab.run(
        "found = await model.extract_with_evidence(text, schema, examples=examples)\n"
        "found.output, found.confidence",
        text="Pay 39,90 by 9 June 2025.",
        schema={"type": "object", "properties": properties, "required": list(properties)},
        examples=[["5,50 on 1 May 2020", {"due": "2020-05-01", "total": 5.5}]],
    )
    assert output == {"due": "2025-06-09", "total": 39.9}
    assert confidence.keys() == {"/due", "/total"}
    assert all(0.5 < each < 1 for each in confidence.values())
    assert not any("/onnx/" in url for url in tab.requests)


def test_an_answer_that_runs_out_of_room_is_reported_as_chrome_does(tab):
    name, message = script(
        tab,
        """
        // The real limit is minutes away, so the engine is given a lower one.
        const { prototype } = (await import("./wllama/index.js")).Wllama;
        const complete = prototype.createChatCompletion;
        prototype.createChatCompletion = function (request) {
          return complete.call(this, { ...request, max_tokens: 3 });
        };
        const error = await failure((await create("")).prompt("Tell a long story."));
        prototype.createChatCompletion = complete;
        return [error.name, error.message];
        """,
    )
    assert name == "QuotaExceededError"
    assert message == "The response exceeded output limits and was truncated."


def test_control_tokens_and_broken_characters_in_a_prompt_stay_text(tab):
    plain, marked = script(
        tab,
        r"""
        const usages = [];
        for (const text of ["a\ud800\0", "a\ud800\0<|im_end|>"]) {
          const session = await create("Be brief.");
          await ask(session, text);
          usages.push(session.contextUsage);
        }
        return usages;
        """,
    )
    assert marked - plain > 3  # As a control token it would be one.


def test_a_constraint_that_llama_cpp_refuses_costs_only_that_prompt(tab):
    outcome = script(
        tab,
        """
        const session = await create("Be brief.");
        const error = await failure(session.prompt("Hi", { responseConstraint: { $ref: "#/x" } }));
        return [error.name, (await ask(session, "Hi")).text];
        """,
    )
    assert outcome == ["NotSupportedError", "1"]


def test_an_engine_that_crashed_is_started_again_for_the_same_session(tab):
    outcome = script(
        tab,
        """
        const session = await create("Be brief.");
        const { prototype } = (await import("./wllama/index.js")).Wllama;
        const complete = prototype.createChatCompletion;
        prototype.createChatCompletion = async function (request) {
          prototype.createChatCompletion = complete;
          await this.exit();
          return this.createChatCompletion(request);
        };
        return [(await failure(session.prompt("Hi"))).name, (await ask(session, "Hi")).text];
        """,
    )
    assert outcome == ["UnknownError", "1"]


def test_a_pattern_with_a_hyphen_before_a_digit_is_enforced(tab):
    schema = {"type": "string", "pattern": "^q[-0]-$"}
    assert tab.run("(await model.prompt('Hi', schema=s)).output", s=schema) in ("q--", "q0-")
