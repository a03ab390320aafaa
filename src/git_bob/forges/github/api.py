"""The connection to GitHub: PyGithub without its pauses and blind retries, and with errors that name a cure."""

import functools
import re
import time
from collections.abc import Callable
from typing import Any, TypeVar

import requests
from github import Auth, Github, GithubException, RateLimitExceededException

from git_bob.core.errors import ForgeError
from git_bob.forges.github_json import Json
from git_bob.forges.rest import TIMEOUT_SECONDS
from git_bob.forges.retry import Throttled, with_retries

T = TypeVar("T")

# GitHub allows 80 content-creating requests a minute. Only a run that makes many of them needs to slow down.
UNPACED_WRITES = 20


class Api:
    """Requests about one repository."""

    def __init__(self, url: str, repository: str, auth: Auth.Auth | None) -> None:
        self.client = Github(
            auth=auth,
            base_url=url,
            timeout=TIMEOUT_SECONDS,
            lazy=True,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        )
        self.repository = repository
        self._writes = 0

    def guarded(self, doing: str, send: Callable[[], T], applied: Callable[[], T | None] | None = None) -> T:
        """Make a PyGithub call. `doing` completes "GitHub refused to …", and may end in "|permission"."""

        def translated() -> T:
            try:
                return send()
            except GithubException as error:
                raise _explained(doing, error) from error
            except requests.RequestException as error:
                what = doing.partition("|")[0]
                raise ForgeError(f"GitHub did not answer when asked to {what} ({type(error).__name__}).") from error

        return with_retries(translated, applied)

    def _path(self, path: str) -> str:
        return path if path.startswith("/") else f"/repos/{self.repository}/{path}".rstrip("/")

    def get(self, doing: str, path: str, headers: dict[str, str] | None = None, **query: Any) -> Any:
        """One page or object. A path without a leading slash is below the repository."""
        requester = self.client.requester
        return self.guarded(
            doing, lambda: requester.requestJsonAndCheck("GET", self._path(path), query or None, headers)[1]
        )

    def pages(
        self, doing: str, path: str, key: str = "", headers: dict[str, str] | None = None, **query: Any
    ) -> list[Json]:
        """Every item of a list. `key` names the list where the reply wraps it."""
        items: list[Json] = []
        url, parameters = self._path(path), {**query, "per_page": 100}
        while url:
            told, page = self.guarded(
                doing, functools.partial(self.client.requester.requestJsonAndCheck, "GET", url, parameters, headers)
            )
            items += page[key] if key else page
            following = re.search(r'<([^>]+)>;\s*rel="next"', told.get("link", ""))
            url, parameters = following[1] if following else "", {}
        return items

    def write(self, doing: str, verb: str, path: str, body: Json, applied: Callable[[], Any] | None = None) -> Any:
        """Change something. Without `applied`, sending the request twice must do no harm."""
        self._writes += 1
        if self._writes > UNPACED_WRITES:
            time.sleep(1)
        requester = self.client.requester
        return self.guarded(
            doing, lambda: requester.requestJsonAndCheck(verb, self._path(path), input=body)[1], applied
        )

    def graphql(self, doing: str, query: str, **variables: Any) -> Any:
        """A GraphQL query, or a mutation that may be repeated."""
        return self.guarded(doing, lambda: self.client.requester.graphql_query(query, variables)[1]["data"])


def _explained(doing: str, error: GithubException) -> ForgeError:
    what, _, permission = doing.partition("|")
    data = error.data if isinstance(error.data, dict) else {}
    details = [item.get("message", "") if isinstance(item, dict) else str(item) for item in data.get("errors") or []]
    said = ": ".join(filter(None, [data.get("message", ""), *details])).rstrip(".")[:1000]
    message = f"GitHub {'failed' if error.status >= 500 else 'refused'} to {what} ({error.status}: {said})."
    if isinstance(error, RateLimitExceededException) or error.status == 429:
        return Throttled(message, error.status, error.headers or {})
    if error.status == 401:
        message += " Check the token: the action's `token` input, or `GITHUB_API_KEY` or `GITHUB_TOKEN`."
    elif "not permitted to create" in said:
        message += (
            ' Turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General.'
        )
    elif error.status == 404 and permission:
        message += f" Check that it exists. If it does, the token needs `{permission}`."
    elif error.status == 403 and permission:
        message += f" The token needs `{permission}`: see `permissions` in the workflow."
    elif error.status >= 500:
        message += " Ask again later."
    return ForgeError(message, error.status)
