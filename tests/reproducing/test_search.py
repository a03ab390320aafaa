"""Bisecting with commits that cannot be tested, and telling the reported failure from others."""

import pytest

from git_bob.checks.results import Case, Result, Status
from git_bob.reproducing.search import Boundary, find_boundary
from git_bob.reproducing.symptoms import why_unrelated

STATES = {"x": True, "o": False, "?": None}


@pytest.mark.parametrize(
    ("commits", "same", "other"),
    [
        ("x", 0, None),
        ("xo", 0, 1),
        ("xxxxxxxxxx", 9, None),
        ("xxxxxooooo", 4, 5),
        ("x??x?xoo?o", 5, 6),
        ("xxx???oooo", 2, 6),
        ("xxxxx?????", 4, None),
        ("xxxxxo????", 4, 5),
        ("x" * 700 + "o" * 3 + "?" * 4000, 699, 700),
        ("x" * 10 + "?" * 300 + "x" * 90 + "o" * 600, 399, 400),
    ],
    ids=lambda value: str(value)[:12],
)
def test_the_boundary_is_found_in_few_runs(commits, same, other):
    tried = []

    def probe(index):
        tried.append(index)
        return STATES[commits[index]]

    assert find_boundary(len(commits), probe, lambda: len(tried) < 30) == Boundary(same, other, is_complete=True)


def test_a_search_that_must_stop_says_so():
    assert find_boundary(9, lambda _: True, lambda: False) == Boundary(0, None, is_complete=False)


@pytest.mark.parametrize(
    ("message", "report", "reason"),
    [
        ("E   assert 12 == 6\n\ntest_a.py:5: AssertionError", "It gives 12.", ""),
        ("E   Failed: DID NOT RAISE <class 'ValueError'>\n\ntest_a.py:5: Failed", "No ValueError.", ""),
        ("test_a.py:5: \nE   KeyError: 1\n\nlib.py:9: KeyError", "It raises a KeyError.", ""),
        ("test_a.py:5: \nE   KeyError: 1\n\nlib.py:9: KeyError", "It crashes.", ""),
        ("test_a.py:5: \nE   KeyError: 1\n\nlib.py:9: KeyError", "IndexError: 3", "the report names IndexError"),
        ("E   NameError: name 'gdc' is not defined\n\ntest_a.py:5: NameError", "It gives 12.", "its own code"),
        ("E   ImportError: cannot import name 'x'\n\ntest_a.py:5: ImportError", "It gives 12.", "does not load"),
        ("E   ImportError: cannot import name 'x'\n\nlib.py:1: ImportError", "ImportError: cannot import name 'x'", ""),
        ("E   ModuleNotFoundError: No module named 'gdc'", "ModuleNotFoundError: No module named 'six'", "not load"),
        ("E   AttributeError: no attribute 'prase'\n\ntest_a.py:5: ", "AttributeError: 'NoneType'", "its own code"),
        ("lib.py:9: in f\nE   packaging.version.InvalidVersion: x", "KeyError", "fails with InvalidVersion"),
        ('  File "lib.py", line 9, in f\n    f()\napp.DoesNotExist: x', "KeyError", "fails with DoesNotExist"),
        ("test_a.py:5: \nE   assert 1 == 2\nE     Obtained: 1\nE     Expected: 2", "KeyError", ""),
        ("E       fixture 'data' not found", "It gives 12.", "does not load"),
        ("Error: expect(received).toBe(expected)\n    at a.test.js:3:1", "It gives 12.", ""),
    ],
)
def test_a_failure_must_be_the_reported_one(message, report, reason):
    found = why_unrelated(Result(Case("test_a.py"), Status.FAILED, message), report, ["test_a.py"])
    assert reason in found
    assert bool(found) == bool(reason)
