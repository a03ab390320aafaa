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
    if "@" in parts.netloc or "\\" in url:
        return ""
    return f"{parts.scheme}://{parts.netloc}".lower()


def path_of(url: str, server: str = "") -> str:
    """An address's path below a server's own. Nothing if a `.` or `..` in it would make a client ask for another."""
    path = urlsplit(url).path.removeprefix(urlsplit(server).path)
    segments = re.split(r"[/\\]", unquote(path))
    if "." in segments or ".." in segments:
        return ""
    return path


def no_netrc(request: requests.PreparedRequest) -> requests.PreparedRequest:
    """An `auth` that adds nothing. Without one, requests would add a login from ~/.netrc."""
    return request


def download(url: str, is_ours: Callable[[str], bool], headers: Mapping[str, str] | None = None) -> bytes:
    """Download a file. `is_ours` judges each origin on the way, and the headers go to the first one alone."""
    first_origin = origin(url)
    for _ in range(MAX_REDIRECTS):
        if not is_ours(origin(url)):
            raise ForgeError("It leads to a host that is not the forge's own.", 400)
        sent = headers if origin(url) == first_origin else None
        try:
            with requests.get(
                url, headers=sent, auth=no_netrc, timeout=TIMEOUT_SECONDS, stream=True, allow_redirects=False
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
    if _is_folder_listing(response):
        raise ForgeError("It is a folder.", 404)
    data = bytearray()
    for chunk in response.iter_content(1 << 16):
        data += chunk
        announced = int(response.headers.get("content-length", 0))
        if max(len(data), announced) > MAX_DOWNLOAD_BYTES:
            raise ForgeError(f"It is larger than {MAX_DOWNLOAD_BYTES // 10**6} MB.", 413)
    return bytes(data)


def _is_folder_listing(response: requests.Response) -> bool:
    """Whether a request for a file's raw bytes got JSON, which is how GitHub answers for a folder."""
    asked_for_bytes = "raw" in str(response.request.headers.get("accept"))
    return asked_for_bytes and response.headers.get("content-type", "").startswith("application/json;")
