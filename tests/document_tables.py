"""What a reader found of tables, in a form that a test can spell."""


def tables_of(document):
    """Each table as its heading, its header and its rows, in text."""

    def texts(spans):
        return [document[slice(*span)] for span in spans]

    return [
        (
            table.heading and texts([table.heading])[0],
            texts(table.header),
            [*map(texts, table.rows)],
        )
        for table in document.tables
    ]
