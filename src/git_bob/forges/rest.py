"""What the forges' REST APIs share: retries that apply no write twice, and errors that name a cure."""

import base64
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import requests

from git_bob.core.errors import ForgeError
from git_bob.core.forge import Remote
from git_bob.forges.retry import Throttled, with_retries

Json = dict[str, Any]
T = TypeVar("T")

TIMEOUT_SECONDS = 20
MAX_JOBS = 5
KEPT_LOG_BYTES = 2_000_000


class Rest(ABC):
    """Requests about one repository. `doing` completes "The forge refused to …".

    A path without a leading slash is below the repository.
    """

    name: str
    token_cure: str
    access_cure: str

    def __init__(self, root: str) -> None:
        self.root = root

    @abstractmethod
    def _send(self, doing: str, verb: str, path: str, query: Json, body: Json | None) -> requests.Response:
        """One request, sent once. Its reply is streamed, and a refusal is raised through `refusal`."""

    @abstractmethod
    def pages(self, doing: str, path: str, **query: Any) -> list[Json]:
        """Every item of a list."""

    def path(self, path: str) -> str:
        """A path from the API's root."""
        return path if path.startswith("/") else f"{self.root}/{path}".rstrip("/")

    def _once(
        self, doing: str, verb: str, path: str, query: Json, body: Json | None, read: Callable[[requests.Response], Any]
    ) -> Any:
        try:
            with self._send(doing, verb, self.path(path), query, body) as response:
                return read(response)
        except requests.JSONDecodeError as error:
            message = f"The reply to the request to {doing} is not {self.name}'s. Check the server's address."
            raise ForgeError(message, 400) from error
        except requests.RequestException as error:
            raise ForgeError(f"{self.name} did not answer when asked to {doing} ({type(error).__name__}).") from error

    def read(self, doing: str, path: str, take: Callable[[requests.Response], Any], **query: Any) -> Any:
        """What `take` makes of a reply."""
        return with_retries(lambda: self._once(doing, "GET", path, query, None, take))

    def get(self, doing: str, path: str, **query: Any) -> Any:
        """One page or object."""
        return self.read(doing, path, _json, **query)

    def find(self, doing: str, path: str, **query: Any) -> Any:
        """As `get`, but None for what does not exist."""
        return if_found(lambda: self.get(doing, path, **query))

    def log(self, path: str) -> str:
        """The end of a job's log."""
        return str(self.read("show a job's log", path, log_tail))

    def write(
        self, doing: str, verb: str, path: str, body: Json | None = None, applied: Callable[[], Any] | None = None
    ) -> Any:
        """Change something. Without `applied`, sending the request twice must do no harm."""
        return with_retries(lambda: self._once(doing, verb, path, {}, body, _json), applied)

    def refusal(self, doing: str, status: int, said: object, wait: str = "") -> ForgeError:
        """The error for a reply that is no success."""
        verb = "failed" if status >= 500 else "refused"
        message = f"{self.name} {verb} to {doing} ({status}: {' '.join(str(said).split()).rstrip('.')[:500]})."
        if status == 429:
            return Throttled(message, status, {"retry-after": wait} if wait.isdecimal() else {})
        cures = {401: self.token_cure, 403: self.access_cure, 404: "Check that it exists, and that the bot may see it."}
        moved = "Check the server's address, and whether the repository has moved." * (status < 400)
        return ForgeError(
            f"{message} {'Ask again later.' if status >= 500 else cures.get(status, moved)}".strip(), status
        )


def _json(response: requests.Response) -> Any:
    return response.json() if response.content else None


def if_found(get: Callable[[], T]) -> T | None:
    """What a request gives, or None for what does not exist."""
    try:
        return get()
    except ForgeError as error:
        if error.status != 404:
            raise
        return None


def log_tail(response: requests.Response) -> str:
    """The end of a streamed log."""
    tail = b""
    for chunk in response.iter_content(1 << 20):
        tail = (tail + chunk)[-KEPT_LOG_BYTES:]
    return tail.decode("utf-8-sig", errors="replace")


def git_remote(server: str, repository: str, token: str) -> Remote:
    """Every forge takes a token as the password of any name. With this name, `redact` knows the encoded form."""
    secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    return Remote(f"{server}/{repository}.git", f"Basic {secret}" if token else "")


def with_text(items: Iterable[Json], key: str, text: str) -> Json | None:
    """The item that holds a text. A forge may trim what it stores."""
    return next((item for item in items if (item.get(key) or "").split() == text.split()), None)
