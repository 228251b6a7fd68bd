"""The language models that the site offers besides its default one."""

import logging

from pagelm import UnavailableError
from pagelm._browser.host import import_script

logger = logging.getLogger("pagelm")


async def site_models() -> list[tuple[str, str]]:
    """Each one's name and URL. A site that cannot name them still has its default model."""
    from pyodide.ffi import JsException

    try:
        listed = await (await import_script("open-model")).siteChoices()
    except (JsException, UnavailableError) as error:
        logger.info("The site's further models are not offered. %s", error)
        return []
    return [(each.name, each.url) for each in listed if each]
