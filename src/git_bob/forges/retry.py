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
        if "retry-after" in headers:
            self.seconds = float(headers["retry-after"])
        elif headers.get("x-ratelimit-remaining") == "0":
            self.seconds = max(float(headers["x-ratelimit-reset"]) - time.time(), 1)
        else:
            self.seconds = 60
        super().__init__(f"{message} The rate limit lasts {self.seconds:.0f} s more; ask again after that.", status)


def with_retries(send: Callable[[], T], applied: Callable[[], T | None] | None = None) -> T:
    """Send a request until it is answered. `applied` looks for the effect of a write whose reply was lost."""
    pauses = list(PAUSES)
    while True:
        try:
            return send()
        except Throttled as error:
            if not pauses or error.seconds > MAX_WAIT_SECONDS:
                raise
            log.warning("Waiting %.0f s for the forge's rate limit.", error.seconds)
            time.sleep(max(error.seconds, pauses.pop(0)))
        except ForgeError as error:
            if 0 < error.status < 500 or not pauses:
                raise
            log.warning("%s Trying again.", error)
            time.sleep(pauses.pop(0))
            if applied and (found := applied()) is not None:
                return found
