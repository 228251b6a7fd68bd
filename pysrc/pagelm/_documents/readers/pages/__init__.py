"""From pieces of text at their places on pages, typed or recognised, to a `Document`."""
