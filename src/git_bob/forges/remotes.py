"""The addresses of servers and repositories."""

import base64
import re
from dataclasses import dataclass

from git_bob.core.errors import BobError
from git_bob.core.forge import Remote

_REMOTE = re.compile(
    r"(?:(?P<scheme>\w+)://(?:[^/@]*@)?(?P<host>[^/]+)/|[\w.-]+@(?P<ssh_host>[^:/]+):)"
    r"(?P<repository>[\w.-]+(?:/[\w.-]+?)+)(?:\.git)?/?"
)


@dataclass(frozen=True)
class Location:
    """A web server and a repository's path on it. Both are empty where they are not known."""

    server: str = ""
    repository: str = ""


def parse_remote(url: str) -> Location:
    """Where the address of a git remote leads, without any login that it holds."""
    found = _REMOTE.fullmatch(url)
    if not found:
        return Location()
    host = found["host"] or found["ssh_host"]
    if found["scheme"] in ("http", "https"):
        return Location(f"{found['scheme']}://{host}", found["repository"])
    # The port of another protocol is not the web server's.
    return Location(f"https://{host.partition(':')[0]}", found["repository"])


def host_has_word(host: str, word: str) -> bool:
    """Whether a word is one of the parts of a host's name, as `gitlab` is in `gitlab-eu.example.org`."""
    return word in re.split(r"[.-]", host)


def checked_server(server: str) -> str:
    """A server's address without its last slash. Raises if it is no web address."""
    if not re.match(r"https?://[^/]", server):
        raise BobError("Set `GIT_SERVER_URL` to the forge's address, such as `https://git.example.org`.")
    return server.rstrip("/")


def check_owner_and_name(repository: str) -> None:
    """Raise unless a repository is written as `owner/name`."""
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
        raise BobError(f"`{repository}` is not a repository. Write it as `owner/name`.")


def git_remote(server: str, repository: str, token: str) -> Remote:
    """How git reaches a repository with a token."""
    url = f"{server}/{repository}.git"
    if not token:
        return Remote(url)
    # Every forge takes a token as the password of any name. With this name, `redact` knows the encoded form.
    secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    return Remote(url, f"Basic {secret}")
