"""How a worker reaches its page's built-in models. The work is in web/relay.js and its client."""

import json
import uuid
from collections.abc import Callable

from pagelm._browser.host import import_script, read_web_file
from pagelm._core.errors import UnavailableError

_START_SECONDS = 10
# A notebook may show an output again, and one address must not have two relays.
_START = """(async (address, sources) => {
  if (globalThis[address]) return;
  globalThis[address] = true;
  const url = (text) => URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
  const [bridge, relay] = await Promise.all(sources.map((text) => import(url(text))));
  relay.startRelay(bridge, address);
})"""


async def start_relay(run_in_page: Callable[[str], None]) -> None:
    """For a page that does not import pagelm.js, but runs the scripts that its worker sends."""
    client = await import_script("relay-client")
    if client.isAddressed() or not client.canConnect():
        return
    address = f"pagelm-notebook {uuid.uuid4()}"
    sources = [read_web_file("bridge.js"), read_web_file("relay.js")]
    run_in_page(f"{_START}({json.dumps(address)}, {json.dumps(sources)});")
    if not await client.connectTo(address, _START_SECONDS * 1000):
        raise UnavailableError(
            f"The notebook's page did not start pagelm's relay within {_START_SECONDS} seconds.",
            advice="Call connect() in a cell whose output is shown, and check that the page's "
            "Content-Security-Policy lets outputs run scripts.",
        )
