"""Trying a forge again, without ever applying a write twice."""

import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from git_bob.core.errors import ForgeError
from git_bob.core.log import log

T = TypeVar("T")

PAUSES = (0.5, 2.0, 6.0)
MAX_WAIT_SECONDS = 120


class Throttled(ForgeError):
    """A rate limit. The request was not applied, and may be sent again after `seconds`."""

    def __init__(self, message: str, status: int, headers: Mapping[str, str]) -> None:
        self.seconds = _seconds_to_wait(headers)
        super().__init__(f"{message} The rate limit lasts {self.seconds:.0f} s more; ask again after that.", status)


def _seconds_to_wait(headers: Mapping[str, str]) -> float:
    if "retry-after" in headers:
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0":
        return max(float(headers["x-ratelimit-reset"]) - time.time(), 1)
    return 60


def with_retries(send: Callable[[], T], applied: Callable[[], T | None] | None = None) -> T:
    """Send a request, and again after a rate limit, a server's error or a lost reply.

    A write may have taken effect although it seemed to fail. So before it is sent again, `applied` looks for that
    effect, and what it finds is the result.
    """
    for pause in PAUSES:
        try:
            return send()
        except Throttled as error:
            if error.seconds > MAX_WAIT_SECONDS:
                raise
            log.warning("Waiting %.0f s for the forge's rate limit.", error.seconds)
            time.sleep(max(error.seconds, pause))
        except ForgeError as error:
            if 0 < error.status < 500:
                raise
            log.warning("%s Trying again.", error)
            time.sleep(pause)
            if applied is not None:
                result = applied()
                if result is not None:
                    return result
    return send()
