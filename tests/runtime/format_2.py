"""What `tests/fixtures/format-2` holds. Every release must read those files, so never edit them."""

from pagelm._core.history.messages import said
from pagelm._core.history.records import Answered, Prompted, Refused
from pagelm._core.results import ConversationInfo

INFO = ConversationInfo("fixture", "Refused once, then answered", 1798300000.0, 1798300060.5)
RECORDS = [
    Prompted(said("user", "Refused once, then answered")),
    Refused((0,)),
    Answered(said("assistant", "Here you are.")),
    Prompted(said("user", "Refused for good")),
    Refused((2,)),
    Prompted(said("user", "Something else")),
    Answered(said("assistant", "Gladly.")),
]
