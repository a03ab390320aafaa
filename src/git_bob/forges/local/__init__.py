"""Forges that publish nothing: a repository on this machine, and the writer of a dry run."""

from pathlib import Path

from git_bob.core.forge import Forge
from git_bob.forges.local.reader import LocalReader
from git_bob.forges.local.writers import LocalWriter


def open_local(checkout: Path, quiet: bool = False) -> Forge:
    """Open a repository on this machine. Its posts are printed, unless `quiet` leaves the output to the command."""
    return Forge(LocalReader(checkout), LocalWriter(quiet))
