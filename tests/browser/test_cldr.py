import json

from pagelm._values import cldr


def test_a_page_has_the_same_names_without_babel(open_page):
    source = """
import json, sys
from pagelm._values.cldr import cldr
json.dumps([cldr(), "babel" in sys.modules])
"""
    assert json.loads(open_page().run(source)) == [cldr.from_babel(), False]
