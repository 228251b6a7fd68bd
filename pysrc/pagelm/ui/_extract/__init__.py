"""The `<pagelm-extract>` component."""
