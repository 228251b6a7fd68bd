"""Schemas in the page, where packages are WebAssembly builds and the stack is small."""

import pytest

from browsers import BLANK, Tab

SETUP = """
    import functools, json
    from pagelm import OutputError, Schema, SchemaError, locate

    def problems(schema, text):
        try:
            Schema(schema).parse(text)
        except OutputError as error:
            return [str(problem) for problem in error.problems]
        return []
"""


@pytest.fixture(scope="module")
def tab(browser_with, site_url):
    with browser_with(()).new_context() as context:
        tab = Tab(context.new_page(), site_url)
        tab.page.goto(site_url + BLANK)
        tab.run(SETUP)
        yield tab


def test_formats_patterns_and_what_needs_the_pages_own_packages(tab):
    cases = [
        ({"format": "date"}, "2024-02-29", "2023-02-29"),
        ({"format": "date-time"}, "2024-02-29T10:00:00Z", "2024-02-29 10:00"),
        ({"format": "time"}, "10:00:00Z", "25:00:00Z"),
        ({"format": "email"}, "ann@example.com", "ann@"),
        ({"format": "hostname"}, "example.com", "-example-.com"),
        ({"format": "uri"}, "https://example.com", "example com"),
        ({"format": "ipv6"}, "::1", ":1"),
        ({"pattern": r"^\p{L}+$"}, "Émile", "R2"),
        ({"pattern": r"^\p{Script=Greek}+$"}, "Αθήνα", "Athens"),
    ]
    verdicts = tab.run("[[*map(Schema(s).is_valid, texts)] for s, *texts in cases]", cases=cases)
    assert verdicts == [[True, False]] * len(cases)

    assert tab.run("""
        import js, pagelm

        def find(city: str):
            "Find it.\\n\\nArgs:\\n  city: The\\n    town."

        value = js.JSON.parse('{"a": null, "b": "Ann"}').to_py()
        [
            Schema({"properties": {"a": {"type": "null"}}}).is_valid(value),
            locate(value, "Ann"),
            str(Schema(int).parse("1e23")),
            pagelm.tool(find).schema.json_schema["properties"]["city"]["description"],
        ]
    """) == [True, {"/b": [0, 3]}, str(10**23), "The town."]


def test_references_resolve_and_none_is_fetched(tab):
    requests = []
    tab.page.on("request", lambda request: requests.append(request.url))
    found, refusal = tab.run("""
        try:
            Schema({"$ref": "http://127.0.0.1/other.json"})
        except SchemaError as error:
            refusal = str(error)
        schema = {"items": {"$ref": "#n"}, "$defs": {"a": {"$anchor": "n", "type": "integer"}}}
        problems(schema, '[1, "2"]'), refusal
    """)
    assert found == ["/1: \"2\" is not of type 'integer'"]
    assert "never fetched" in refusal
    assert not [url for url in requests if "other.json" in url]


def test_a_pydantic_model_is_validated_converted_and_located(tab):
    bill, spans, refused = tab.run("""
        import datetime, pydantic

        class Bill(pydantic.BaseModel):
            due: datetime.date
            total: float

            @pydantic.field_validator("total")
            @classmethod
            def is_positive(cls, total):
                if total <= 0:
                    raise ValueError("must be positive")
                return total

        bill = Schema(Bill).parse('Here: {"due": "2024-03-05", "total": 12}')
        refused = problems(Bill, '{"due": "2024-03-05", "total": 0}')
        repr(bill), locate(bill, "Pay $12.00 by 5 March 2024"), refused
    """)
    assert bill == "Bill(due=datetime.date(2024, 3, 5), total=12.0)"
    assert spans == {"/due": [14, 26], "/total": [5, 10]}
    assert refused == ["/total: Value error, must be positive"]


def test_deep_nesting_is_checked_or_refused_and_the_interpreter_lives(tab):
    at_the_limit, roundabout, endless = tab.run("""
        def nested(levels, keyword, inner):
            return functools.reduce(lambda inside, _: keyword(inside), range(levels), inner)

        deep = Schema(nested(64, lambda inner: {"items": inner}, {"type": "array"}))
        assert deep.constraint and deep.outline
        roundabout = nested(60, lambda inner: {"anyOf": [inner]}, {"items": {"$ref": "#"}})
        [
            problems(schema, "[" * levels + "]" * levels)
            for schema, levels in ((deep, 65), (roundabout, 100), (True, 100_000))
        ]
    """)
    assert at_the_limit == []
    assert "too deeply nested" in roundabout[0]
    assert "recursion limit" in endless[0]
