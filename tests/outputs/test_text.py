from hypothesis import given
from hypothesis import strategies as st

from hixdr.outputs.text import LONGEST, encodable, visible


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_becomes_printable_and_stays_as_it_is_then(text):
    shown = visible(text)

    assert shown.isprintable()
    assert visible(shown) == shown


def test_what_does_not_print_is_spelled_out_rather_than_dropped():
    assert visible("a\x1b[2J\n\u202e\udcffz") == r"a\x1b[2J\n\u202e\xffz"


def test_other_scripts_are_left_alone():
    assert visible("Büro 東京") == "Büro 東京"


def test_overlong_text_says_how_much_is_missing():
    assert visible("x" * (LONGEST + 5000)) == "x" * LONGEST + " [5,000 more characters]"


def test_encodable_changes_only_surrogates():
    assert encodable("\x1b\n\udcff\ud800") == "\x1b\n\\xff\\ud800"
