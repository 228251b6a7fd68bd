"""The scripted model for a page."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from importlib import resources
from typing import Any

from pagelm._core.history.messages import Modality
from pagelm._core.prompting.dialects import PROMPTED_PROTOCOL
from pagelm._core.results import Availability
from pagelm._runtime.backend import CHARACTERS_PER_TOKEN
from pagelm._runtime.backend_handle import TRIAL_ANSWER, TRIAL_CONSTRAINT

from ._script import Piece, ScriptedReply, as_prompted, pieces_of


def language_model_script(
    *replies: ScriptedReply,
    default: ScriptedReply | None = None,
    availability: Availability = "available",
    tools: bool = False,
    modalities: Iterable[Modality] = (),
    window: int = 9216,
) -> str:
    """JavaScript that replaces a page's `LanguageModel`, for Playwright's `add_init_script`.

    The page's `scriptedModel` has `requests`, `liveSessions`, `aborted`, `release()` and
    `destroySessions()`. The script starts over when the page is reloaded.

    Args:
        *replies: As for `ScriptedModel`, but none can be a function.
        default: The reply once the others have run out.
        availability: "downloadable" makes it need `load()`.
        tools: Whether it has native tool calls.
        modalities: The kinds of attachment that it takes.
        window: How many tokens, of four characters each, a session holds.

    Returns:
        The script's source.

    Raises:
        TypeError: A reply holds something that is not a piece of one.

    Example:
        >>> page.add_init_script(language_model_script("Add more salt."))
    """
    script = {
        "replies": [_both_ways(reply) for reply in replies],
        "lastResort": None if default is None else _both_ways(default),
        "availability": availability,
        "tools": tools,
        "modalities": list(modalities),
        "window": window,
        "charactersPerToken": CHARACTERS_PER_TOKEN,
        "promptedProtocol": PROMPTED_PROTOCOL,
        "trial": {"constraint": TRIAL_CONSTRAINT, "answer": json.dumps(TRIAL_ANSWER)},
    }
    player = (resources.files(__package__) / "player.js").read_text(encoding="utf-8")
    # Parsed, not evaluated: in a JavaScript literal a "__proto__" key would vanish.
    literal = json.dumps(json.dumps(script)).replace("<", "\\u003c")
    return f"(() => {{\n{player}\ninstall(JSON.parse({literal}));\n}})();"


def _both_ways(reply: ScriptedReply) -> dict[str, list[Any]]:
    pieces = pieces_of(reply)
    return {"plain": _written(pieces), "prompted": _written(as_prompted(pieces))}


def _written(pieces: Iterable[Piece]) -> list[Any]:
    return [p if isinstance(p, str) else {"kind": type(p).__name__, **asdict(p)} for p in pieces]
