"""What an address on GitLab leads to, and how to get it."""

import re
from urllib.parse import quote, unquote

from git_bob.core.errors import ForgeError
from git_bob.core.threads import Link, ThreadId
from git_bob.forges.downloads import download, origin, path_of
from git_bob.forges.gitlab.api import Api
from git_bob.forges.gitlab.parsing import merge_request_id
from git_bob.forges.rest import if_found

_PROJECT = r"/(?P<repository>\w[\w.-]*(?:/\w[\w.-]*)+)"
_UPLOAD = re.compile(r".*/uploads/(?P<secret>[0-9a-f]{32})/(?P<name>[^/]+)")
_THREAD = re.compile(rf"{_PROJECT}/-/(?P<kind>issues|work_items|merge_requests)/(?P<number>\d{{1,18}})(?:/\w*)?")
_FILE = re.compile(rf"{_PROJECT}/-/(?:blob|raw)/(?P<rest>.+/.+)")


class Links:
    """The links of one GitLab server."""

    def __init__(self, api: Api, server: str) -> None:
        self._api = api
        self._server = server

    def parse(self, url: str) -> Link | None:
        """What an address names, if it is on this forge."""
        if not self._is_ours(origin(url)):
            return None
        path = path_of(url, self._server)
        thread = _THREAD.fullmatch(path)
        if thread:
            number = int(thread["number"])
            thread_id = merge_request_id(number) if thread["kind"] == "merge_requests" else ThreadId(number)
            return Link("thread", url, thread["repository"], thread=thread_id)
        file = _FILE.fullmatch(path)
        if file:
            return Link("file", url, file["repository"], unquote(file["rest"]))
        upload = _UPLOAD.fullmatch(path)
        if upload:
            return Link("attachment", url, rest=f"{upload['secret']}/{upload['name']}")
        return None

    def attachment(self, link: Link) -> bytes:
        """Download an upload. It is asked of this project, so that the token opens no other project's."""
        try:
            return self._download(f"uploads/{link.rest}")
        except ForgeError as error:
            if error.status != 404:
                raise
            raise ForgeError("It is no upload of this project, or this GitLab is too old to serve it.", 404) from error

    def file(self, ref: str, path: str) -> bytes | None:
        """Download a file of the project, if it exists."""
        api_path = f"repository/files/{quote(path, safe='')}/raw?ref={quote(ref, safe='')}"
        return if_found(lambda: self._download(api_path))

    def _is_ours(self, address: str) -> bool:
        return address == origin(self._server)

    def _download(self, path: str) -> bytes:
        return download(self._api.url + self._api.path(path), self._is_ours, self._api.headers)
