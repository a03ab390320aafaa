"""What stands in for mounts: links to lent folders, and a tree that takes the checkout's place for one command.

A folder's entries move and the folder stays, since it may be a mount point and is the bot's working folder.
Paths are strings, because importing pathlib would slow every command down.
"""

import contextlib
import errno
import os
import shutil
import subprocess
from os.path import isdir, islink, join, lexists

_DRAFT = ".git-bob-draft"


def link(root: str, links: dict[str, str]) -> None:
    """Make links below a folder. One that lies inside another is left out."""
    made: list[str] = []
    for place in sorted(links):
        if not place.startswith(tuple(made)):
            step = root
            for part in place.split("/")[:-1]:
                # An earlier command may have left a link here, to have this unconfined process write elsewhere.
                if islink(step := join(step, part)) or not isdir(step):
                    discard(step)
                    os.mkdir(step)
            discard(join(root, place))
            is_node = os.path.basename(place) == "node_modules" and _links_out(links[place])
            (_mirror if is_node else os.symlink)(links[place], join(root, place))
            made.append(f"{place}/")


def _links_out(modules: str) -> bool:
    """Whether node_modules links to the repository's own packages, which must be found in the tree."""
    names = os.listdir(modules) if isdir(modules) else []
    scopes = [name for name in names if name.startswith("@") and isdir(join(modules, name))]
    names += [join(scope, name) for scope in scopes for name in os.listdir(join(modules, scope))]
    paths = (join(modules, name) for name in names)
    return any(islink(path) and not os.path.realpath(path).startswith(f"{modules}/") for path in paths)


def _mirror(source: str, target: str) -> None:
    os.mkdir(target)
    for name in os.listdir(source):
        if islink(path := join(source, name)):
            os.symlink(os.readlink(path), join(target, name))
        else:
            holds_links = isdir(path) and (name == ".bin" or name.startswith("@"))
            (_mirror if holds_links else os.symlink)(path, join(target, name))


def unlink(root: str, links: dict[str, str]) -> None:
    """Take those links away, or what a command put in their place."""
    for place in sorted(links):
        folder = os.path.dirname(path := join(root, place))
        # The command may have put a link on the way, to have this process delete something elsewhere.
        if os.path.realpath(folder) == folder:
            with contextlib.suppress(OSError):
                discard(path)


def discard(path: str) -> None:
    """Delete a file, link or folder, whatever its permissions."""
    if isdir(path) and not islink(path):
        shutil.rmtree(path, ignore_errors=True)
        if lexists(path):
            _unlock(path)
            shutil.rmtree(path)
    elif lexists(path):
        os.unlink(path)


def _unlock(path: str) -> None:
    if not islink(path):
        os.chmod(path, os.stat(path).st_mode & 0o777 | (0o700 if isdir(path) else 0o400))
        for name in os.listdir(path) if isdir(path) else ():
            _unlock(join(path, name))


class Swap:
    """Each step leaves its state in `parking`, so that another process can finish what a killed one began."""

    def __init__(self, tree: str, checkout: str, parking: str) -> None:
        self.tree, self.checkout, self.parking = tree, checkout, parking
        self.parked = join(parking, "checkout")
        self._emptied, self._filled, self._status = (join(parking, name) for name in ("emptied", "filled", "status"))

    def begin(self) -> None:
        """Park the checkout's entries, and put the tree's in their place."""
        os.mkdir(self.parking, 0o700)
        os.mkdir(self.parked)
        status = os.stat(self.checkout)
        os.symlink(f"{status.st_uid} {status.st_mode & 0o7777}", self._status)
        # In a container the checkout often belongs to another user, and root without capabilities cannot write there.
        with contextlib.suppress(PermissionError):
            os.chown(self.checkout, os.geteuid(), -1)
        for name in os.listdir(self.checkout):
            _move(name, self.checkout, self.parked)
        os.mkdir(self._emptied)
        for name in os.listdir(self.tree):
            _move(name, self.tree, self.checkout, keep=True)
        os.mkdir(self._filled)

    def undo(self) -> None:
        """Give the tree what the command made of it, and the checkout its own entries. Safe to repeat."""
        if not lexists(self.parking):
            return
        # Landlock lets a command change modes, also those of the folders that are needed here.
        for folder in (self.parking, self.parked, self.checkout, self.tree):
            with contextlib.suppress(OSError):
                os.chmod(folder, os.stat(folder).st_mode | 0o700)
        if lexists(self._filled):
            for name in set(os.listdir(self.tree)).difference(os.listdir(self.checkout)):
                discard(join(self.tree, name))
            os.rmdir(self._filled)
        if lexists(self._emptied):
            for name in os.listdir(self.checkout):
                self._take_back(name)
            os.rmdir(self._emptied)
        for name in os.listdir(self.parked) if lexists(self.parked) else ():
            _move(name, self.parked, self.checkout)
        discard(join(self.checkout, _DRAFT))
        if lexists(self._status):
            owner, mode = map(int, os.readlink(self._status).split())
            with contextlib.suppress(PermissionError):
                os.chown(self.checkout, owner, -1)
                os.chmod(self.checkout, mode)
        discard(self.parking)

    def _take_back(self, name: str) -> None:
        try:
            _move(name, self.checkout, self.tree)
        except OSError:
            # A command must not keep the checkout away by leaving something that cannot be moved.
            try:
                _unlock(join(self.checkout, name))
                _move(name, self.checkout, self.tree)
            except OSError as error:
                discard(join(self.checkout, name))
                print(f"What the command did to {name} is lost: {error}", flush=True)


def _move(name: str, old: str, new: str, keep: bool = False) -> None:
    """Rename an entry, or copy it to another file system. There `keep` leaves the original as well."""
    source, target, draft = join(old, name), join(new, name), join(new, _DRAFT)
    if name == _DRAFT:
        discard(source)
        return
    try:
        os.rename(source, target)
        return
    except OSError as error:
        if error.errno not in (errno.EXDEV, errno.ENOTEMPTY):
            raise
    # Half a copy or half an original never bears the real name.
    discard(draft)
    # Not the job's PATH: it may lead into the checkout, where the model's files now lie.
    copy = subprocess.run(["cp", "-a", source, draft], env={"PATH": os.defpath}, capture_output=True, check=False)
    if copy.returncode:
        discard(draft)
        raise OSError(copy.stderr.decode(errors="replace")[:300])
    discard(target)
    os.rename(draft, target)
    if not keep:
        with contextlib.suppress(OSError):
            os.rename(source, join(old, _DRAFT))
        discard(source)
        discard(join(old, _DRAFT))
