"""What an address on GitHub leads to, and how to get it."""

import html
import re
from urllib.parse import quote, unquote

from git_bob.core.errors import ForgeError
from git_bob.core.threads import Link
from git_bob.forges.downloads import download, origin, path_of
from git_bob.forges.github_api import Api

_REPOSITORY = r"/(?P<repository>[\w.-]+/[\w.-]+)"
_ATTACHMENT = re.compile(r"/(?:user-attachments|[\w.-]+/[\w.-]+)/(?:assets|files)/[^/]+(?:/[^/]+)?|/storage/user/.+")
_THREAD = re.compile(rf"{_REPOSITORY}/(?:issues|pull)/(?P<rest>\d+)(?:/\w*)?")
_FILE = re.compile(rf"{_REPOSITORY}/(?:blob|raw)/(?:refs/(?:heads|tags)/)?(?P<rest>.+/.+)")
# Where github.com keeps uploads. The bucket is named in full, since anybody can register a similar one.
_PUBLIC_STORES = re.compile(
    r"https://([\w-]+\.githubusercontent\.com|github-production-user-asset-6210df\.s3\.amazonaws\.com)"
)


class Links:
    """The links of one GitHub server."""

    def __init__(self, api: Api, server: str, api_url: str) -> None:
        self.api, self.server, self.api_url = api, server, api_url

    def is_ours(self, address: str) -> bool:
        """Whether an origin is the forge's own. Enterprise Server may serve uploads from subdomains."""
        if self.server == "https://github.com" and _PUBLIC_STORES.fullmatch(address):
            return True
        others = (origin(self.server).replace("://", f"://{name}.") for name in ("media", "raw", "assets"))
        return bool(address) and address in (origin(self.server), origin(self.api_url), *others)

    def parse(self, url: str) -> Link | None:
        """What an address names, if it is on this forge."""
        if not (self.is_ours(origin(url)) and (path := path_of(url))):
            return None
        if origin(url).startswith("https://raw."):
            path = re.sub(r"^(/[^/]+/[^/]+)", r"\1/raw", path)
        elif "user-images." in origin(url) or _ATTACHMENT.fullmatch(path):
            return Link("attachment", url)
        if thread := _THREAD.fullmatch(path):
            return Link("thread", url, thread["repository"], thread["rest"])
        file = _FILE.fullmatch(path)
        return Link("file", url, file["repository"], unquote(file["rest"])) if file else None

    def attachment(self, link: Link, number: int, token: str) -> bytes:
        """A file that is attached in a thread of this repository."""
        try:
            return download(link.url, self.is_ours)
        except ForgeError as error:
            # In a public repository, whatever needs a login was attached somewhere else, and is not ours to show.
            if error.status not in (401, 403, 404) or not self.api.get("show the repository", "")["private"]:
                raise
        if signed := self._signed(link, number):
            return download(signed, self.is_ours)
        login = {"Authorization": f"token {token}"} if origin(link.url) == origin(self.server) else None
        return download(link.url, self.is_ours, login)

    def _signed(self, link: Link, number: int) -> str:
        """The short-lived link that the rendered thread has for a private image."""
        name, accept = link.url.rpartition("/")[2], {"Accept": "application/vnd.github.html+json"}
        posts = [self.api.get("show the thread", f"issues/{number}", accept)]
        posts += self.api.pages("list the comments", f"issues/{number}/comments", headers=accept)
        sources = (source for post in posts for source in re.findall(r'src="([^"]+)"', post.get("body_html") or ""))
        return next((html.unescape(source) for source in sources if name in source and "?" in source), "")

    def file(self, repository: str, ref: str, path: str, token: str) -> bytes:
        """A file of another repository."""
        headers = {"Accept": "application/vnd.github.raw+json"} | ({"Authorization": f"token {token}"} if token else {})
        url = f"{self.api_url}/repos/{repository}/contents/{quote(path)}?ref={quote(ref, safe='')}"
        return download(url, self.is_ours, headers)
