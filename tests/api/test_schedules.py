import logging

from api.schedules import play


def test_the_five_rules_hold_under_any_schedule(caplog):
    caplog.set_level(logging.ERROR, "pagelm")
    tally = play(range(400))
    assert len(tally) == 8
    assert min(tally.values()) >= 5, tally
