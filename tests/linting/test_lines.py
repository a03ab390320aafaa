"""Which of a formatter's fixes belong to a change."""

import pytest

from git_bob.linting.lines import fixed_where_touched


@pytest.mark.parametrize(
    ("old", "new", "fixed", "kept"),
    [
        ("a=1\n", "a=1\nb=2\n", "a = 1\nb = 2\n", "a=1\nb = 2\n"),
        ("a=1\nb=1\nc=1\n", "a=1\nb='2'\nc=1\n", 'a = 1\nb = "2"\nc = 1\n', 'a=1\nb = "2"\nc=1\n'),
        ("a=1\n", "a=1\nf(b,\nc)\n", "a = 1\nf(b, c)\n", "a=1\nf(b, c)\n"),
        ("f(b,\nc)\nx\n", "f(b,\nc)\nx\na=1\n", "f(b, c)\nx\na = 1\n", "f(b,\nc)\nx\na = 1\n"),
        ("a=1\n", "a=1\ndef f(): ...\n", "a = 1\n\n\ndef f(): ...\n", "a=1\n\n\ndef f(): ...\n"),
        ("a=1\r\n", "a=1\r\nb=2\r\n", "a = 1\r\nb = 2\r\n", "a=1\r\nb = 2\r\n"),
    ],
)
def test_only_touched_lines_are_fixed(old, new, fixed, kept):
    assert fixed_where_touched(old.encode(), new.encode(), fixed.encode()).decode() == kept
