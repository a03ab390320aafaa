"""The connection to Gitea or Forgejo. PyGithub does not fit: it would stop after the first page of a list."""

from typing import Any

import requests

from git_bob.forges.rest import TIMEOUT_SECONDS, Json, Rest


class Api(Rest):
    """Requests about one repository."""

    name = "The forge"
    token_cure = "Check the token: the action's `token` input, or `GITEA_TOKEN` or `FORGEJO_TOKEN`."
    access_cure = (
        "The token needs the scopes `write:repository`, `write:issue` and `read:user`, and its account write access."
    )

    def __init__(self, server: str, repository: str, token: str) -> None:
        super().__init__(f"/repos/{repository}")
        self.url = f"{server}/api/v1"
        self.headers = {"Authorization": f"token {token}"} if token else {}
        self._session = requests.Session()
        # With an `auth`, requests adds no login from ~/.netrc.
        self._session.auth = lambda same: same

    def _send(self, doing: str, verb: str, path: str, query: Json, body: Json | None) -> requests.Response:
        response = self._session.request(
            verb,
            self.url + path,
            params=query,
            json=body,
            headers=self.headers,
            timeout=TIMEOUT_SECONDS,
            stream=True,
            # A redirected write would arrive as a read, and seem to have worked.
            allow_redirects=verb == "GET",
        )
        if response.status_code < 300:
            return response
        with response:
            try:
                said = response.json()["message"]
            except (ValueError, KeyError, TypeError):
                said = response.reason
        raise self.refusal(doing, response.status_code, said, response.headers.get("retry-after", ""))

    def pages(self, doing: str, path: str, **query: Any) -> list[Json]:
        # The server chooses the size of a page, not every list links to its next one, and some come whole.
        items: dict[int, Json] = {}
        page = 0
        while True:
            page, known = page + 1, len(items)
            found, total = self.read(doing, path, _with_total, **query, limit=100, page=page)
            items |= {item["id"]: item for item in found or []}
            if len(items) == known or (total and len(items) >= int(total)):
                return list(items.values())


def _with_total(response: requests.Response) -> tuple[Any, str]:
    return response.json(), response.headers.get("x-total-count", "")
