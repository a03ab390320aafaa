"""What a checkout's remote says of its forge."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from git_bob.forges.choice import kind_of_host
from git_bob.git.command import ask_checkout


def split_remote(url: str) -> tuple[str, str]:
    """The web server and the repository's path in a remote's address, without any login."""
    found = re.fullmatch(r"(?:(\w+)://(?:[^/@]*@)?([^/]+)/|[\w.-]+@([^:/]+):)([\w.-]+(?:/[\w.-]+?)+)(?:\.git)?/?", url)
    if not found:
        return "", ""
    scheme, host = found[1], found[2] or found[3]
    return f"{scheme}://{host}" if scheme in ("http", "https") else f"https://{host.partition(':')[0]}", found[4]


def remote_of(checkout: Path) -> tuple[str, str]:
    """The same for a checkout's `origin`."""
    return split_remote(ask_checkout(checkout, "remote", "get-url", "origin"))


def forge_of(checkout: Path) -> str:
    """The forge that the remote's host or the repository's files point to. Without a sign of any, GitHub."""
    server, _ = remote_of(checkout)
    signs = {".gitlab-ci.yml": "gitlab", ".forgejo": "forgejo", ".gitea": "gitea"}
    by_file = next((kind for name, kind in signs.items() if (checkout / name).exists()), "github")
    return kind_of_host(urlsplit(server).hostname or "") or by_file
