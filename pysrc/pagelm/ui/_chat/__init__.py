"""The `<pagelm-chat>` component."""
