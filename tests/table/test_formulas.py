"""Keeping text from running as a formula."""

from hypothesis import given
from hypothesis import strategies as st

from ordina.table.formulas import escape_formula, unescape_formula


@given(st.text(alphabet="'=+-@a \t"))
def test_escaping_is_undone_exactly(text):
    assert not escape_formula(text).lstrip().startswith(("=", "+", "-", "@"))
    assert unescape_formula(escape_formula(text)) == text
