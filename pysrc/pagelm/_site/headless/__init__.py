"""pagelm in a browser without a window: `pagelm extract`, `pagelm evaluate` and the fixture."""
