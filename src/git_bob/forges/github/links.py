"""What an address on GitHub leads to, and how to get it."""

import html
import re
from urllib.parse import quote, unquote

from git_bob.core.errors import ForgeError
from git_bob.core.threads import Link, ThreadId
from git_bob.forges.downloads import download, origin, path_of
from git_bob.forges.github.client import PUBLIC_SERVER, Client

_REPOSITORY = r"/(?P<repository>[\w.-]+/[\w.-]+)"
_ATTACHMENT = re.compile(r"/(?:user-attachments|[\w.-]+/[\w.-]+)/(?:assets|files)/[^/]+(?:/[^/]+)?|/storage/user/.+")
_THREAD = re.compile(rf"{_REPOSITORY}/(?:issues|pull)/(?P<number>\d{{1,18}})(?:/\w*)?")
_FILE = re.compile(rf"{_REPOSITORY}/(?:blob|raw)/(?:refs/(?:heads|tags)/)?(?P<rest>.+/.+)")
# Where github.com keeps uploads. The bucket is named in full, since anybody can register a similar one.
_PUBLIC_STORES = re.compile(
    r"https://([\w-]+\.githubusercontent\.com|github-production-user-asset-6210df\.s3\.amazonaws\.com)"
)
# Enterprise Server may serve uploads from these.
_SUBDOMAINS = ("media", "raw", "assets")


class Links:
    """The links of one GitHub server."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._api = client.api

    def parse(self, url: str) -> Link | None:
        """What an address names, if it is on this forge."""
        host = origin(url)
        if not self._is_ours(host):
            return None
        path = path_of(url)
        if not path:
            return None
        if host.startswith("https://raw."):
            path = re.sub(r"^(/[^/]+/[^/]+)", r"\1/raw", path)
        elif "user-images." in host or _ATTACHMENT.fullmatch(path):
            return Link("attachment", url)
        thread = _THREAD.fullmatch(path)
        if thread:
            return Link("thread", url, thread["repository"], thread=ThreadId(int(thread["number"])))
        file = _FILE.fullmatch(path)
        if file:
            return Link("file", url, file["repository"], unquote(file["rest"]))
        return None

    def attachment(self, link: Link, thread: ThreadId) -> bytes:
        """Download a file that is attached in a thread of this repository."""
        try:
            return download(link.url, self._is_ours)
        except ForgeError as error:
            # In a public repository, whatever needs a login was attached somewhere else, and is not ours to show.
            if error.status not in (401, 403, 404) or not self._api.get("show the repository", "")["private"]:
                raise
        signed_url = self._signed_url(link, thread)
        if signed_url:
            return download(signed_url, self._is_ours)
        if origin(link.url) == origin(self._client.server):
            return download(link.url, self._is_ours, {"Authorization": f"token {self._client.token}"})
        return download(link.url, self._is_ours)

    def file(self, ref: str, path: str) -> bytes:
        """Download a file of the repository."""
        headers = {"Accept": "application/vnd.github.raw+json"}
        token = self._client.token
        if token:
            headers["Authorization"] = f"token {token}"
        url = f"{self._api.url}/repos/{self._api.repository}/contents/{quote(path)}?ref={quote(ref, safe='')}"
        return download(url, self._is_ours, headers)

    def _is_ours(self, address: str) -> bool:
        """Whether an origin is the forge's own."""
        if not address:
            return False
        if self._client.server == PUBLIC_SERVER and _PUBLIC_STORES.fullmatch(address):
            return True
        server = origin(self._client.server)
        subdomains = [server.replace("://", f"://{name}.") for name in _SUBDOMAINS]
        return address in (server, origin(self._api.url), *subdomains)

    def _signed_url(self, link: Link, thread: ThreadId) -> str:
        """The short-lived address that the rendered thread has for a private image, or nothing."""
        name = link.url.rpartition("/")[2]
        as_html = {"Accept": "application/vnd.github.html+json"}
        opening = self._api.get("show the thread", f"issues/{thread.number}", headers=as_html)
        comments = self._api.pages("list the comments", f"issues/{thread.number}/comments", headers=as_html)
        for post in (opening, *comments):
            for source in re.findall(r'src="([^"]+)"', post.get("body_html") or ""):
                if name in source and "?" in source:
                    return html.unescape(str(source))
        return ""
