"""What a diff says beside its changes, which test_causes.py covers."""

import pytest

from tests.diagnosis.pairs import compared, diff, request


def test_requests_in_different_forms_are_not_compared():
    assert compared([request("payload")], [request("span", tools="send")]) is None


@pytest.mark.parametrize(
    ("changes", "kept_share"),
    [
        ({"tools": "find"}, 0.1),
        ({"system": "text:a", "messages": "1 2 new"}, 0.3),
        ({"parameters": {"effort": "low"}}, 0.4),
        ({"messages": "1 2 new 4 5 6"}, 0.6),
        ({"messages": "1 2 3 4 5 6 7"}, 1),
    ],
)
def test_nothing_after_the_first_change_is_kept(changes, kept_share):
    assert diff(**changes).kept_share == kept_share


@pytest.mark.parametrize(
    ("blindness", "causes", "kept_share"),
    [("truncated", ["history_cut", "tools_changed"], 0), (None, ["history_cut"], 0.4)],
)
def test_a_second_form_adds_only_to_an_incomplete_one(blindness, causes, kept_share):
    before = [request("span", blindness="span"), request("row", blindness=blindness)]
    after = [request("span", tools="send", messages="5 6"), request("row", messages="4 5 6")]
    found = compared(before, after)
    assert [change.cause for change in found.changes] == causes
    assert (found.blindness, found.kept_share) == (blindness, kept_share)


def test_a_cut_is_recognised_though_the_last_message_was_stripped():
    (change,) = diff(messages="3 4 5 stripped 7").changes
    assert (change.cause, change.values["dropped"]) == ("history_cut", 2)
