"""Tools that a page hands to `<pagelm-chat>` through its `tools` property."""

import inspect
import json
from typing import Any

from pagelm import SchemaError, Tool, tool
from pagelm._core.tools import toolbox
from pagelm.ui._base.dom import js_value, window


def as_tools(given: Any) -> list[Tool[..., Any]]:
    """Python functions, and JavaScript objects shaped like the Prompt API's tool declarations."""
    return list(
        toolbox(each if callable(each) else _from_js(each) for each in given or ()).values()
    )


def usable_tools(given: Any) -> tuple[list[Tool[..., Any]], SchemaError | None]:
    """Setting a property cannot raise in the page, so a bad tool is left out, and is named."""
    from pyodide.ffi import JsException

    if given and not hasattr(given, "__iter__"):
        return [], SchemaError("The tools are left out, because they are not in a list.")
    tools: list[Tool[..., Any]] = []
    faults = []
    for number, each in enumerate(given or (), 1):
        try:
            tools = as_tools([*tools, each])
        except (SchemaError, JsException) as error:
            name = getattr(each, "name", None) or f"number {number}"
            faults.append(f"The tool {name} is left out. {getattr(error, 'cause', error)}")
    return tools, SchemaError(" ".join(faults)) if faults else None


def _from_js(declared: Any) -> Tool[..., Any]:
    if not callable(getattr(declared, "execute", None)):
        raise SchemaError("A tool is {name, description, inputSchema, execute(arguments)}.")

    async def execute(**arguments: Any) -> Any:
        value = declared.execute(js_value(arguments))
        if inspect.isawaitable(value):
            value = await value
        return json.loads(window.JSON.stringify(value) or "null")

    options = json.loads(window.JSON.stringify(declared))
    return tool(
        execute,
        name=options.get("name", ""),
        description=options.get("description", ""),
        schema=options.get("inputSchema", {"type": "object", "properties": {}}),
        requires_approval=bool(options.get("requiresApproval")),
    )
