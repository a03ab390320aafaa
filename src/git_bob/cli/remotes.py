"""What a checkout's remote says of its forge."""

from pathlib import Path

from git_bob.forges import registry
from git_bob.forges.platform import Platform
from git_bob.forges.remotes import Location, parse_remote
from git_bob.git.command import ask_checkout


def remote_of(checkout: Path) -> Location:
    """The server and the repository that a checkout's `origin` leads to."""
    return parse_remote(ask_checkout(checkout, "remote", "get-url", "origin"))


def platform_of(checkout: Path) -> Platform:
    """The forge that the remote's host or the repository's files point to."""
    return registry.of_checkout(checkout, remote_of(checkout).server)
