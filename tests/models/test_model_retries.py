"""Which failed requests are sent again, and after how long."""

import time
from unittest.mock import Mock

import pytest

from git_bob.core.errors import Stopped
from git_bob.models.retries import with_retries
from git_bob.models.wire import Failure, Refusal

OUTAGE = Failure(503, "down")


def rate_limit(seconds):
    return Failure(429, "slow down", {"retry-after": str(seconds)})


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(time, "sleep", taken.append)
    return taken


@pytest.mark.parametrize(
    "failures, expected",
    [
        ([], []),
        ([OUTAGE] * 4, [1, 2, 5, 15]),
        ([rate_limit(0)], [0]),
        ([rate_limit(120), OUTAGE], [120, 2]),
    ],
)
def test_a_transient_failure_is_waited_out(pauses, failures, expected):
    assert with_retries(Mock(side_effect=[*failures, "reply"])) == "reply"
    assert pauses == expected


@pytest.mark.parametrize(
    "failures, expected",
    [
        ([OUTAGE] * 4 + [Failure(502, "still down")], [1, 2, 5, 15]),
        ([rate_limit(121)], []),
        ([OUTAGE, Failure(401, "wrong key")], [1]),
        ([Refusal("no")], []),
        ([Stopped()], []),
    ],
)
def test_the_last_failure_is_raised(pauses, failures, expected):
    with pytest.raises(type(failures[-1])) as raised:
        with_retries(Mock(side_effect=[*failures, "reply"]))
    assert raised.value is failures[-1]
    assert pauses == expected
