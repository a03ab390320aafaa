"""Downloads that stay on a forge's own hosts, redirects included."""

import re
from collections.abc import Callable, Mapping
from urllib.parse import unquote, urljoin, urlsplit

import requests

from git_bob.core.errors import ForgeError

MAX_DOWNLOAD_BYTES = 25_000_000
MAX_REDIRECTS = 5
TIMEOUT_SECONDS = 30


def origin(url: str) -> str:
    """The scheme, host and port. Nothing for an address that parsers could read in two ways."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return "" if "@" in parts.netloc or "\\" in url else f"{parts.scheme}://{parts.netloc}".lower()


def path_of(url: str, server: str = "") -> str:
    """An address's path below a server's own. Nothing if a `.` or `..` in it would make a client ask for another."""
    path = urlsplit(url).path.removeprefix(urlsplit(server).path)
    return path if {".", ".."}.isdisjoint(re.split(r"[/\\]", unquote(path))) else ""


def download(url: str, is_ours: Callable[[str], bool], headers: Mapping[str, str] | None = None) -> bytes:
    """A file's bytes. `is_ours` judges each origin, and the headers go to the first one alone."""
    first = origin(url)
    for _ in range(MAX_REDIRECTS):
        if not is_ours(origin(url)):
            raise ForgeError("It leads to a host that is not the forge's own.", 400)
        sent = headers if origin(url) == first else None
        try:
            # With an `auth`, requests adds no login from ~/.netrc.
            with requests.get(
                url, headers=sent, auth=lambda same: same, timeout=TIMEOUT_SECONDS, stream=True, allow_redirects=False
            ) as response:
                if not response.is_redirect:
                    return _body(response)
                url = urljoin(url, response.headers["location"])
        except requests.RequestException as error:
            raise ForgeError(f"The download broke off ({type(error).__name__}).") from error
    raise ForgeError("It redirects too often.", 400)


def _body(response: requests.Response) -> bytes:
    if not response.ok:
        raise ForgeError(f"The forge answered {response.status_code}.", response.status_code)
    # Asked for a file's bytes, GitHub answers with a listing if the path is a folder.
    if "raw" in str(response.request.headers.get("accept")) and response.headers.get("content-type", "").startswith(
        "application/json;"
    ):
        raise ForgeError("It is a folder.", 404)
    data = bytearray()
    for chunk in response.iter_content(1 << 16):
        data += chunk
        if max(len(data), int(response.headers.get("content-length", 0))) > MAX_DOWNLOAD_BYTES:
            raise ForgeError(f"It is larger than {MAX_DOWNLOAD_BYTES // 10**6} MB.", 413)
    return bytes(data)
