"""The model that a page's components share, for the page's own code."""

from collections.abc import Callable

from pagelm import Model

from ._model.loader import LoaderState, model_name, page_loader


class PageModel:
    """The model that the page's components share, and that the visitor picks in the model bar.

    Every `PageModel()` in a page stands for the same one.

    Example:
        >>> page = PageModel()
        >>> await page.usable()  # the visitor loads a model in the bar
        >>> reply = await page.model.prompt("Name a colour.")
    """

    def __init__(self) -> None:
        self._loader = page_loader()

    @property
    def model(self) -> Model:
        """The model. It stays the same object when the visitor changes who answers."""
        return self._loader.model

    @property
    def state(self) -> LoaderState:
        """One of "starting", "downloadable", "downloading", "ready", "echo" and "unavailable"."""
        return self._loader.state

    @property
    def name(self) -> str:
        """What to call the model that answers now, in front of a visitor."""
        return model_name(self.model.capabilities)

    async def usable(self) -> None:
        """Wait until a model can answer. This never starts a download.

        Raises:
            UnavailableError: There is no model that the visitor could load.

        Example:
            >>> await PageModel().usable()
        """
        await self._loader.usable()

    def probe(self) -> None:
        """Have the model examined afresh. Subscribers hear when that begins and ends.

        Example:
            >>> PageModel().probe()
        """
        self._loader.probe()

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Hear of each change of the model or its state.

        Args:
            listener: Called without arguments after each change.

        Returns:
            A function that ends the subscription. The model's sessions are destroyed when the
            last subscriber and the last component have gone.

        Example:
            >>> page = PageModel()
            >>> stop = page.subscribe(lambda: print(page.state))
        """
        return self._loader.subscribe(listener)
