"""What runs in the page: one case through pagelm's public API."""

import pagelm


async def answer(model, *, text, schema=None, examples=(), tools=None):
    try:
        if tools:
            return await first_call(model, text, tools)
        found = await model.extract_with_evidence(text, schema, examples=examples)
    except pagelm.OutputError as error:
        return {"output": None, "error": str(error)}
    return {"output": found.output, "confidence": dict(found.confidence)}


async def first_call(model, text, declarations):
    """The call that the answer opens with, or None if it opens with words."""
    tools = [pagelm.tool(lambda **_: None, requires_approval=True, **each) for each in declarations]
    chat = await model.conversation(tools=tools)
    async with chat.stream(text) as stream:
        async for event in stream:
            if isinstance(event, pagelm.TextDelta):
                return {"output": None}
    calls = [{"name": call.name, "arguments": call.arguments} for call in chat.pending]
    return {"output": calls[0] if calls else None}
