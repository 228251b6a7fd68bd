"""What `tests/fixtures/format-3` holds. Every release must read those files, so never edit them."""

from pagelm._core.history.messages import said
from pagelm._core.history.records import Answered, Attached, Cited, Failed, Prompted
from pagelm._core.results import ConversationInfo

INFO = ConversationInfo("fixture", "How much is the rent?", 1798400000.0, 1798400060.5)
LEASE = (
    '{"version":1,"text":"Lease\\n\\n\\nThe rent is 900 a month.","name":"lease.pdf","notes":[],'
    '"page_starts":[0,8],"headings":[],"margins":[],"words":"","tables":[],"sheets":[],"attac'
    'hments":[],"messages":[],"unread":[]}'
)
RECORDS = [
    Attached("lease", LEASE, "JVBERg=="),
    Prompted(said("user", "How much is the rent?"), documents=("lease",)),
    Answered(said("assistant", "900 a month."), citations=(Cited("lease", 8, 32),)),
    Prompted(said("user", "Thank you")),
    Failed("The model's reply was empty."),
]
