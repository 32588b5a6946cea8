import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cachelens.settings_files.documents import Document

NAMES = st.sampled_from(["a", "b", "c//", 'd"}', "é,"])
SCALARS = st.none() | st.integers(0, 9) | st.sampled_from(["/* x */", "//", ",}", "\\"])
TREES = st.dictionaries(
    NAMES,
    st.recursive(SCALARS, lambda own: st.lists(own) | st.dictionaries(NAMES, own), max_leaves=6),
)


def document(text, name="settings.json"):
    return Document(Path(name), text, has_comments=True)


@settings(max_examples=300)
@given(TREES, st.sampled_from([None, 2, "\t"]), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_a_new_key_leaves_the_rest_and_comes_out_without_a_trace(tree, indent, newline, is_noted):
    text = json.dumps(tree, indent=indent) + "\n"
    text = (text.replace("\n", " // a note, {\n") if is_noted else text).replace("\n", newline)
    edited = document(text).with_value(["new", "key"], 5)
    assert edited.value_at([]) == tree | {"new": {"key": 5}}
    assert edited.without(["new"]).text == text


@settings(max_examples=300)
@given(TREES.filter(bool), st.sampled_from([None, 2]), st.booleans(), st.data())
def test_any_key_can_be_replaced_or_removed(tree, indent, is_noted, data):
    name = data.draw(st.sampled_from(sorted(tree)))
    text = json.dumps(tree, indent=indent)
    before = document(text.replace("\n", " // note\n") if is_noted else text)
    assert before.with_value([name], "x").value_at([]) == tree | {name: "x"}
    removed = before.without([name])
    assert removed.value_at([]) == {key: value for key, value in tree.items() if key != name}
    if not is_noted:
        assert json.loads(removed.text) == removed.value_at([])


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("", '{\n  "k": 1\n}\n'),
        ('\ufeff{"k": 0}', '\ufeff{"k": 1}'),
        ('{"k": 0, "k": 0}', '{"k": 0, "k": 1}'),
        ('{\n\t"a": [1,], /* "k": 0 */\n}', '{\n\t"k": 1,\n\t"a": [1,], /* "k": 0 */\n}'),
    ],
)
def test_json_as_people_save_it(text, edited):
    assert document(text).with_value(["k"], 1).text == edited


def test_a_toml_key_goes_above_the_first_table():
    text = "# Mine.\n[tui]\ntheme = 'dark' # at night\n"
    edited = document(text, "config.toml").with_value(["limit"], 5)
    assert edited.value_at([]) == {"limit": 5, "tui": {"theme": "dark"}}
    assert edited.without(["limit"]).text.split() == text.split()
