from hypothesis import given, seed
from hypothesis import strategies as st

from pagelm._core.documents.merging import merge_records
from pagelm._core.documents.splitting import cut, overlap_start

TEXT = "Ann paid 5.\nBo paid 7.\nCy paid 9.\n"
ANN, BO, CY = ({"who": who, "paid": paid} for who, paid in (("Ann", 5), ("Bo", 7), ("Cy", 9)))


def merged(first, second):
    """The two pieces share Bo's line."""
    return merge_records([(0, 23, first), (12, len(TEXT), second)], TEXT)


def test_a_record_in_the_overlap_is_kept_once_whatever_its_case():
    assert merged([ANN, BO], [{"paid": 7.0, "who": " BO"}, CY]) == [ANN, BO, CY]


def test_the_fuller_of_two_sightings_is_kept():
    part = {"who": "Bo", "paid": None}
    assert merged([ANN, part], [BO, CY]) == merged([ANN, BO], [part, CY]) == [ANN, BO, CY]


def test_records_that_disagree_are_both_kept():
    other = {"who": "Bo", "paid": 9}
    assert merged([BO], [other]) == [BO, other]


def test_records_come_in_the_order_of_the_text():
    assert merged([BO, ANN], [CY, BO]) == [ANN, BO, CY]


def test_records_without_evidence_keep_their_order_and_merge_when_equal():
    assert merged(["z", "y"], ["y", "x"]) == ["z", "y", "x"]


def test_a_record_said_twice_of_one_place_is_kept_once():
    assert merged([ANN, BO, ANN], [BO, BO, CY]) == [ANN, BO, CY]


def test_values_of_other_records_in_the_overlap_do_not_make_a_repeat_a_duplicate():
    lines = ["Tea 1", "Tea 2", "Jam 1", "Tea 1"]
    records = [{"item": line[:3], "n": int(line[4])} for line in lines]
    pieces = [(0, 18, records[:3]), (6, 23, records[1:])]
    assert merge_records(pieces, "\n".join(lines)) == records


purchases = st.fixed_dictionaries({"item": st.sampled_from(["Tea", "Jam"]), "n": st.integers(1, 3)})


@seed(1)
@given(st.lists(purchases, max_size=40), st.integers(12, 120))
def test_a_faultless_reader_gets_every_record_with_its_true_repeats(records, limit):
    text = "".join(f"{record['item']} {record['n']}\n" for record in records)
    pieces, start = [], 0
    while start < len(text):
        end = cut(text, start, limit)
        lines = map(str.split, text[start:end].splitlines())
        pieces.append((start, end, [{"item": item, "n": int(n)} for item, n in lines]))
        start = overlap_start(text, start, end)
    assert merge_records(pieces, text) == records


def test_equal_judgements_in_one_piece_are_all_kept():
    text, moods = "Loved it.\nHated it.\nSuperb.", [{"mood": m} for m in ("good", "bad", "good")]
    assert merge_records([(0, len(text), moods)], text) == moods
