"""The one way to outside services: it keeps queries short and free of secrets, lists them, and waits when asked to."""

import re
import time
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from git_bob.core.environ import env
from git_bob.core.errors import ToolError
from git_bob.core.notes import Notes
from git_bob.core.redact import redact
from git_bob.core.text import one_line
from git_bob.core.visible import without_invisible

if TYPE_CHECKING:
    import requests

MAX_QUERY_LENGTH = 200
MAX_QUERIES = 20
MAX_WAIT_SECONDS = 20


class Outside:
    """Sends the look-ups of one job. `contact` is an address at which a service can see who asks."""

    def __init__(self, notes: Notes, contact: str) -> None:
        self.notes = notes
        self._contact = contact or "a local run"
        self._queries = 0
        self._not_before: dict[str, float] = {}

    def query(self, service: str, text: str) -> str:
        """Make a text fit to be sent, and note it for the report."""
        query = " ".join(redact(without_invisible(text)).split())
        if not 0 < len(query) <= MAX_QUERY_LENGTH:
            raise ToolError(f"A query has 1 to {MAX_QUERY_LENGTH} characters. Send a few words, and no code or data.")
        if self._queries >= MAX_QUERIES:
            raise ToolError(f"One run makes at most {MAX_QUERIES} look-ups.")
        self._queries += 1
        shown = query.replace("`", "'")
        self.notes.add(f"Sent to {service}: `{shown}`")
        return query

    def get(self, service: str, address: str, **parameters: Any) -> "requests.Response":
        """Send a request, after any pause that the service has asked for."""
        import requests

        wait = self._not_before.get(service, 0) - time.monotonic()
        if wait > MAX_WAIT_SECONDS:
            raise ToolError(f"{service} has asked for a pause of {wait:.0f} s. Go on without it.")
        time.sleep(max(wait, 0))
        # Wikimedia turns away clients that do not say who they are.
        headers = {"User-Agent": f"git-bob/{version('git-bob')} ({self._contact})"}
        try:
            response = requests.get(url_of(address), parameters, headers=headers, timeout=20)
        except requests.RequestException as error:
            raise ToolError(f"{service} did not answer. Go on without it.") from error
        if response.headers.get("retry-after", "").isdecimal():
            self._back_off(service, int(response.headers["retry-after"]))
        return response

    def json(self, service: str, address: str, **parameters: Any) -> dict[str, Any]:
        """Send a request, and give its JSON if that reports no error."""
        response = self.get(service, address, **parameters)
        try:
            data = dict(response.json())
        except (ValueError, TypeError) as error:
            raise failure(service, response.status_code, "") from error
        # Stack Exchange names a pause in the body. MediaWiki reports errors with the status 200.
        if "backoff" in data:
            self._back_off(service, data["backoff"])
        problem = _problem_in(data)
        pause = re.search(r"available in (\d+) seconds", problem)
        if pause:
            self._back_off(service, int(pause[1]))
        if problem or not response.ok:
            raise failure(service, response.status_code, problem)
        return data

    def _back_off(self, service: str, seconds: float) -> None:
        self._not_before[service] = time.monotonic() + seconds


def url_of(address: str) -> str:
    """Give the URL for a host and path, through the gateway if one is set."""
    gateway = env("GIT_BOB_LOOKUP_GATEWAY").rstrip("/")
    return f"{gateway}/{address}" if gateway else f"https://{address}"


def failure(service: str, status: int, problem: str) -> ToolError:
    """Make the error for a service that has refused."""
    detail = f"{status}: {one_line(problem, 150)}" if problem else str(status)
    return ToolError(f"{service} failed ({detail}). Go on without it.")


def _problem_in(data: dict[str, Any]) -> str:
    problem = data.get("error_message") or data.get("error")
    if isinstance(problem, dict):
        problem = problem.get("info") or problem.get("message")
    return str(problem or "")
