"""The page's model as a visitor meets it: loading it, its status, and waiting for it."""
