"""The repository around the working folder."""

from pathlib import Path

from git_bob.core.errors import BobError
from git_bob.git.command import ask_checkout


def checkout_around(folder: Path) -> Path | None:
    """Find the root of the git checkout that holds a folder."""
    root = ask_checkout(folder, "rev-parse", "--show-toplevel")
    return Path(root).resolve() if root else None


def this_checkout() -> Path:
    """Find the checkout around the working folder, which must be in one."""
    checkout = checkout_around(Path.cwd())
    if checkout is None:
        raise BobError("This folder is not in a git repository. Run `git init` and commit your files first.")
    return checkout
