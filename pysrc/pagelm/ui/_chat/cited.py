"""The dialog that shows a cited passage in its document."""

from typing import Any

from pagelm import Citation
from pagelm.ui._base.view import Action, View
from pagelm.ui._viewer import DocumentViewer


class CitedView(View):
    notice_id = "cited-notice"

    def __init__(self, dialog: Any) -> None:
        super().__init__(dialog)
        self._viewer = self.nest(DocumentViewer(self["cited-viewer"], label="Cited document"))
        self.on_close.callback(self.on_close_cited)

    def cite(self, citation: Citation) -> None:
        self["cited-name"].textContent = citation.document.name or "Document"
        self.root.showModal()
        self._viewer.cite(citation.document, citation.span)

    def on_close_cited(self, _: Action | None = None) -> None:
        self.root.close()
