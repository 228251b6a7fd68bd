"""Which model answers, what its state means, and the next step."""

from typing import Any

from pagelm import Capabilities
from pagelm.ui._base.dom import chosen_files
from pagelm.ui._base.explain import explain
from pagelm.ui._base.html import Html, button, file_input, file_size, join, notice, tag
from pagelm.ui._base.view import Action, View

from .loader import BUILT_IN, OPEN_MODEL, Loader, model_name
from .server_picker import ServerPicker

_TONES = {"ready": "good", "echo": "warn", "downloadable": "warn", "unavailable": "error"}
_NOUNS = {BUILT_IN: "built-in model", OPEN_MODEL: "open model"}
_ECHO = (
    "This browser has the Prompt API but no model behind it, so every answer only repeats the "
    "prompt. Desktop Chrome has a real one."
)


class StatusView(View):
    notice_id = "model-notice"

    def __init__(
        self, root: Any, loader: Loader, *, host: Any = None, servers: bool = False
    ) -> None:
        super().__init__(root)
        self._host = host or root
        self._loader = loader
        self._choosing = False
        root.innerHTML = tag(
            "div.model",
            tag("div.about", id="model-about", role="status"),
            tag("div.row", id="model-steps"),
            tag("div.row.more", id="model-more"),
            tag("div.stack.more", id="model-server", hidden=True),
            file_input("model-file", "model_file", accept=".gguf"),
        ) + tag("div", id=self.notice_id)
        self._picker: ServerPicker | None = None
        self._picking = False
        if servers:
            self._picker = self.nest(ServerPicker(self["model-server"], self._use_server))
        self.on_close.callback(loader.subscribe(self._draw))
        self._draw()

    def on_load_model(self, _: Action) -> None:
        self._loader.load()

    def on_check_model(self, _: Action) -> None:
        self._loader.check()

    def on_cancel_load(self, _: Action) -> None:
        self._loader.cancel()

    def on_choose_model(self, action: Action) -> None:
        self._choosing = False
        self._loader.choose(action.key)

    def on_change_model(self, _: Action) -> None:
        self._choosing = not self._choosing
        self._draw()

    def on_model_file(self, action: Action) -> None:
        self._choosing = False
        for file in chosen_files(action.control):
            self._loader.choose_file(file)

    def on_pick_server(self, _: Action) -> None:
        self._picking = not self._picking
        self._draw()
        if self._picker and self._picking:
            self._picker.focus()

    def _use_server(self, address: str, name: str) -> None:
        self._choosing = self._picking = False
        self._loader.choose_server(address, name)

    def _draw(self) -> None:
        loader = self._loader
        self.root.dataset.state = self._host.dataset.state = loader.state
        dot = tag(f"span.dot.{_TONES.get(loader.state, 'busy')}")
        error = loader.error
        self.show("model-about", join(dot, self._about()))
        self.show("model-steps", join(self._steps()))
        self.show("model-more", self._further_choices())
        self["model-server"].hidden = not (self._picking and self._shows_choices)
        self.show(self.notice_id, notice(error, tone="error") if error else "")

    def _about(self) -> Html:
        loader = self._loader
        capabilities = loader.model.capabilities
        name = model_name(capabilities)
        match loader.state:
            case "starting":
                return tag("span", "Looking for a model on this device…")
            case "ready":
                where = "in this page" if capabilities.backend == "fallback" else "in your browser"
                where = f"at {loader.server}" if loader.server else where
                return tag("span", tag("strong", name), " ", tag("span.hint", f"Ready, {where}"))
            case "downloading":
                return _downloading(capabilities, loader.progress or 0)
            case "downloadable":
                return _explained(*self._downloadable(capabilities))
            case "echo":
                return _explained("Echo placeholder, not a real model", _ECHO)
            case "unavailable":
                reason = explain(loader.obstacle)
                if loader.server:
                    return _explained(f"{name} is unavailable", reason)
                if OPEN_MODEL in loader.alternatives:
                    reason += " The open model works without it, and runs in this page."
                    return _explained("The built-in model is unavailable", reason)
                return _explained("No model is available", reason)

    def _downloadable(self, capabilities: Capabilities) -> tuple[str, str]:
        if capabilities.availability == "available":
            return f"{model_name(capabilities)} did not start", "It is already on this device."
        if capabilities.backend == "fallback":
            meaning = "It is kept in this browser and runs in this page."
            return f"{model_name(capabilities)} needs a one-time download", meaning
        if capabilities.availability == "downloading":
            return "The browser is downloading its model", "Load it to follow the progress."
        meaning = (
            "The browser downloads its built-in model once (a few GB) and runs it on this device."
        )
        if OPEN_MODEL in self._loader.alternatives:
            meaning += " The open model is smaller, and runs in this page."
        return "Load a model to begin", meaning

    def _steps(self) -> list[Html]:
        loader = self._loader
        state = loader.state
        if state == "starting":
            return []
        if state == "downloading":
            return [button("Cancel", "cancel_load")]
        steps = []
        if state == "downloadable":
            capabilities = loader.model.capabilities
            label = _offer(_NOUNS[capabilities.backend or BUILT_IN], capabilities)
            again = capabilities.availability == "available"
            steps.append(button("Try again" if again else label, "load_model", "primary"))
        if self._shows_choices:
            for key in filter(_NOUNS.__contains__, loader.alternatives):
                style = "" if steps or state == "ready" else "primary"
                label = _offer(_NOUNS[key], loader.known.get(key))
                steps.append(button(label, "choose_model", style, key))
        if state == "unavailable":
            steps.append(button("Check again", "check_model", "quiet"))
        if state == "ready" and loader.fallback:
            expanded = str(self._choosing).lower()
            steps.append(button("Change model", "change_model", "quiet", aria_expanded=expanded))
        return steps

    def _further_choices(self) -> Html:
        loader = self._loader
        if not (self._shows_choices and loader.fallback):
            return join()
        loader.list_site_models()
        offers = [
            button(_offer(key, loader.known.get(key)), "choose_model", "link", key)
            for key in loader.alternatives
            if key not in _NOUNS
        ]
        about = (
            "A larger model is slower, and usually more accurate." if offers else "Have a model?"
        )
        return join(
            tag("span.hint", about),
            offers,
            button("Use a GGUF file…", "browse", "link", "model-file"),
            self._picker and button("Use a server on this machine…", "pick_server", "link"),
        )

    @property
    def _shows_choices(self) -> bool:
        state = self._loader.state
        return self._choosing if state == "ready" else state not in ("starting", "downloading")


def _explained(title: str, meaning: str) -> Html:
    return join(tag("strong", title), tag("span.hint", meaning))


def _downloading(capabilities: Capabilities, fraction: float) -> Html:
    size = capabilities.download_size
    amount = f"{fraction:.0%}" + (f" of {file_size(size)}" if size else "")
    moving = 0 < fraction < 0.99  # the last step is the model's start, which reports no progress
    detail = (
        amount if moving else "Starting the model…" if fraction else "Waiting for the download…"
    )
    return join(
        tag("strong", f"Loading {model_name(capabilities)}"),
        tag("progress", value=round(fraction, 2), aria_label="Download"),
        tag("span.hint", detail, aria_hidden="true" if moving else None),
    )


def _offer(noun: str, known: Capabilities | None) -> str:
    if known is None or known.availability == "available":
        return f"Use {noun}"
    return f"Load {noun}" + (f" ({file_size(known.download_size)})" if known.download_size else "")
