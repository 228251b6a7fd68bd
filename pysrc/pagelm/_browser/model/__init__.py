"""Talks to any JavaScript object that is shaped like `LanguageModel`."""
