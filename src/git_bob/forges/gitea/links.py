"""What an address on Gitea or Forgejo leads to, and how to get it."""

import re
from urllib.parse import quote, unquote, urlsplit

from git_bob.core.threads import Link, ThreadId
from git_bob.forges.downloads import download, origin, path_of
from git_bob.forges.gitea.client import Client
from git_bob.forges.payloads import find_item

_REPOSITORY = r"/(?P<repository>[\w.-]+/[\w.-]+)"
_ATTACHMENT = re.compile(rf"(?:{_REPOSITORY})?/attachments/[0-9a-f-]{{36}}")
_THREAD = re.compile(rf"{_REPOSITORY}/(?:issues|pulls)/(?P<number>\d{{1,18}})(?:/\w*)?")
_FILE = re.compile(rf"{_REPOSITORY}/(?:src|raw|media)/(?:branch|tag|commit)/(?P<rest>.+/.+)")


class Links:
    """The links of one server."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._api = client.api

    def parse(self, url: str) -> Link | None:
        """What an address names, if it is on this forge."""
        if not self._is_ours(origin(url)):
            return None
        path = path_of(url, self._client.server)
        if _ATTACHMENT.fullmatch(path):
            return Link("attachment", url)
        thread = _THREAD.fullmatch(path)
        if thread:
            return Link("thread", url, thread["repository"], thread=ThreadId(int(thread["number"])))
        file = _FILE.fullmatch(path)
        if file:
            return Link("file", url, file["repository"], unquote(file["rest"]))
        return None

    def attachment(self, link: Link, thread: ThreadId) -> bytes:
        """Download an upload."""
        uuid = urlsplit(link.url).path.rpartition("/")[2]
        url = f"{self._client.server}/attachments/{uuid}"
        # The token would also open the uploads of other private repositories, so it only serves this thread's.
        if self._is_attached(uuid, thread):
            return download(url, self._is_ours, self._api.headers)
        return download(url, self._is_ours)

    def file(self, ref: str, path: str) -> bytes | None:
        """Download a file of the repository, if it exists."""
        # For a ref that does not exist, `raw` alone would give the default branch's file. A folder gives a list.
        found = self._api.find(f"show {path}", f"contents/{quote(path)}", ref=ref)
        if not isinstance(found, dict):
            return None
        url = self._api.url + self._api.path(f"raw/{quote(path)}?ref={quote(ref, safe='')}")
        return download(url, self._is_ours, self._api.headers)

    def _is_ours(self, address: str) -> bool:
        return address == origin(self._client.server)

    def _is_attached(self, uuid: str, thread: ThreadId) -> bool:
        opening = self._api.get(f"show {thread}", f"issues/{thread.number}")
        posts = [opening, *self._client.comments(thread)]
        return any(find_item(post.get("assets") or [], uuid=uuid) for post in posts)
