"""The connection to GitLab: python-gitlab with a timeout, and without its own waiting and retrying."""

from typing import Any
from urllib.parse import quote

import requests
from gitlab import Gitlab
from gitlab.exceptions import GitlabError

from git_bob.forges.rest import TIMEOUT_SECONDS, Json, Rest


class Api(Rest):
    """Requests about one project."""

    name = "GitLab"
    token_cure = "Check the CI/CD variable `GITLAB_API_KEY`: the token may have expired."
    access_cure = "The token in `GITLAB_API_KEY` needs the scope `api` and at least the role Developer."

    def __init__(self, server: str, repository: str, token: str) -> None:
        super().__init__(f"/projects/{quote(repository, safe='')}")
        # As a bearer token, since requests drops that header, and no other, when a redirect leaves the host.
        self.client = Gitlab(server, oauth_token=token or None, timeout=TIMEOUT_SECONDS)
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._wait = ""
        self.client.session.hooks["response"].append(self._note_wait)

    def _note_wait(self, response: requests.Response, **_: object) -> None:
        # The library's errors do not carry the headers.
        self._wait = response.headers.get("retry-after", "")

    def _send(self, doing: str, verb: str, path: str, query: Json, body: Json | None) -> requests.Response:
        try:
            return self.client.http_request(
                verb, path, query_data=query, post_data=body, streamed=True, obey_rate_limit=False
            )
        except GitlabError as error:
            raise self.refusal(doing, error.response_code or 301, error.error_message, self._wait) from error

    def pages(self, doing: str, path: str, **query: Any) -> list[Json]:
        # By number: behind a proxy, the links to the next page may name another host.
        items: list[Json] = []
        page = "1"
        while page:
            found, page = self.read(doing, path, _with_next, **query, per_page=100, page=page)
            items += found
        return items


def _with_next(response: requests.Response) -> tuple[Any, str]:
    return response.json(), response.headers.get("x-next-page", "")
