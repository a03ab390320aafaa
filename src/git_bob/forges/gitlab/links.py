"""What an address on GitLab leads to, and how to get it."""

import re
from urllib.parse import quote, unquote

from git_bob.core.errors import ForgeError
from git_bob.core.threads import Link
from git_bob.forges.downloads import download, origin, path_of
from git_bob.forges.gitlab_api import Api
from git_bob.forges.rest import if_found

_PROJECT = r"/(?P<repository>\w[\w.-]*(?:/\w[\w.-]*)+)"
_UPLOAD = re.compile(r".*/uploads/(?P<secret>[0-9a-f]{32})/(?P<name>[^/]+)")
_THREAD = re.compile(rf"{_PROJECT}/-/(?P<kind>issues|work_items|merge_requests)/(?P<number>\d+)(?:/\w*)?")
_FILE = re.compile(rf"{_PROJECT}/-/(?:blob|raw)/(?P<rest>.+/.+)")


class Links:
    """The links of one GitLab server."""

    def __init__(self, api: Api, server: str) -> None:
        self.api, self.server = api, server

    def _is_ours(self, address: str) -> bool:
        return address == origin(self.server)

    def parse(self, url: str) -> Link | None:
        """What an address names, if it is on this forge."""
        if not self._is_ours(origin(url)):
            return None
        path = path_of(url, self.server)
        if thread := _THREAD.fullmatch(path):
            sign = "-" * (thread["kind"] == "merge_requests")
            return Link("thread", url, thread["repository"], sign + thread["number"])
        if file := _FILE.fullmatch(path):
            return Link("file", url, file["repository"], unquote(file["rest"]))
        upload = _UPLOAD.fullmatch(path)
        return Link("attachment", url, rest=f"{upload['secret']}/{upload['name']}") if upload else None

    def attachment(self, link: Link) -> bytes:
        """An upload. It is asked of this project, so that the token opens no other project's."""
        try:
            return self._download(f"uploads/{link.rest}")
        except ForgeError as error:
            if error.status != 404:
                raise
            raise ForgeError("It is no upload of this project, or this GitLab is too old to serve it.", 404) from error

    def file(self, ref: str, path: str) -> bytes | None:
        """A file of the project."""
        return if_found(
            lambda: self._download(f"repository/files/{quote(path, safe='')}/raw?ref={quote(ref, safe='')}")
        )

    def _download(self, path: str) -> bytes:
        return download(self.api.client.api_url + self.api.path(path), self._is_ours, self.api.headers)
