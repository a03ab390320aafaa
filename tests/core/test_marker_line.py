"""The hidden last line of a post."""

import pytest

from git_bob.core.marker import Marker, is_marked, read_marker

MARKER = Marker(7, "comment-1", "done")
LINE = '<!-- git-bob:v1 {"thread":7,"request":"comment-1","state":"done"} -->'


def test_the_line_keeps_its_released_form():
    assert MARKER.line() == LINE


@pytest.mark.parametrize("fact", ["plain", "a --> b", "--", "---", "two\nlines", "größer", ["<b>", {"n": 1}]])
def test_any_fact_stays_inside_the_comment_and_comes_back(fact):
    marker = Marker(7, "comment-1", "paused", {"fact": fact})
    inside = marker.line().removeprefix("<!--").removesuffix("-->")
    assert "--" not in inside
    assert ">" not in inside
    assert read_marker(f"Text.\n\n{marker.line()}") == marker


@pytest.mark.parametrize(
    "body, marked, marker",
    [
        (LINE, True, MARKER),
        (f"Done.\r\n{LINE}\r\n", True, MARKER),
        ("", False, None),
        (f"> {LINE}", False, None),
        (f"Look: {LINE}", False, None),
        (f"{LINE}\nMore text.", False, None),
        (f"```\n{LINE}\n```", False, None),
        (LINE.replace("v1", "v2"), True, None),
        ("<!-- git-bob:v1 {broken} -->", True, None),
        ('<!-- git-bob:v1 {"thread":7} -->', True, None),
    ],
)
def test_only_a_whole_last_line_counts(body, marked, marker):
    assert is_marked(body) is marked
    assert read_marker(body) == marker
