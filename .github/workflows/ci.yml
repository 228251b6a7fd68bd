name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - name: Keep Pyodide, the test models and the browser between runs
        uses: actions/cache@v5
        with:
          path: |
            ~/.cache/pagelm
            ~/.cache/ms-playwright
          key: set-up-${{ hashFiles('pysrc/pagelm/_site/**') }}
      - run: .ci/run
