"""Keeps conversations in IndexedDB, and the tabs that share them in step."""
