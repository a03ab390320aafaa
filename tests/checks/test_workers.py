from threading import Event

import pytest

from git_bob.checks.workers import Workers


def test_a_thread_keeps_to_its_tree_and_skips_what_was_cancelled():
    workers, began, go, ran = Workers(1), Event(), Event(), []
    workers.submit("a", lambda: began.set() or go.wait())
    began.wait()
    names = ["b1", "a1", "c1", "b2", "a2", "a3"]
    futures = {name: workers.submit(name[0], lambda name=name: ran.append(name)) for name in names}
    futures["a2"].cancel()
    go.set()
    workers.close()
    assert ran == ["a1", "a3", "b1", "b2", "c1"]


def test_a_runs_error_reaches_the_one_who_waits():
    workers = Workers(1)
    failing, next_one = workers.submit("a", lambda: 1 / 0), workers.submit("a", lambda: "ran")
    with pytest.raises(ZeroDivisionError):
        failing.result()
    assert next_one.result() == "ran"
    workers.close()
