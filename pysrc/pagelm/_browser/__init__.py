"""Bindings to the browser. Importable anywhere; JavaScript is touched only at call time."""
