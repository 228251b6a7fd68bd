"""What proposes values: the `text` itself, the open model's `decoder`, and any `prompted` model.

A model's answer for a field is a `Said`, and `votes` turns that into candidates and features.
`proposals` puts the candidates of all sources together, and `sides` narrows some. A time has
no candidates: the model chooses among its `moments`.
"""
