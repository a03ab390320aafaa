"""What stands in for mounts: links to their sources, and a tree that takes the checkout's place for one command.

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
    for place, source in sorted(links.items()):
        if place.startswith(tuple(made)):
            continue
        _make_parents(root, place)
        path = join(root, place)
        discard(path)
        if os.path.basename(place) == "node_modules" and _links_out(source):
            _mirror(source, path)
        else:
            os.symlink(source, path)
        made.append(f"{place}/")


def _make_parents(root: str, place: str) -> None:
    """Make each step on the way to a place a real folder."""
    step = root
    for part in place.split("/")[:-1]:
        step = join(step, part)
        # An earlier command may have left a link here, to have this unconfined process write elsewhere.
        if islink(step) or not isdir(step):
            discard(step)
            os.mkdir(step)


def _links_out(modules: str) -> bool:
    """Whether node_modules links to the repository's own packages, which must be found in the tree."""
    if not isdir(modules):
        return False
    packages = []
    for name in os.listdir(modules):
        path = join(modules, name)
        packages.append(path)
        if name.startswith("@") and isdir(path):
            packages += [join(path, scoped) for scoped in os.listdir(path)]
    return any(islink(path) and not os.path.realpath(path).startswith(f"{modules}/") for path in packages)


def _mirror(source: str, target: str) -> None:
    """Make a folder of links to another's entries. Links are copied, so that relative ones lead into the tree."""
    os.mkdir(target)
    for name in os.listdir(source):
        original = join(source, name)
        mirrored = join(target, name)
        if islink(original):
            os.symlink(os.readlink(original), mirrored)
        elif isdir(original) and (name == ".bin" or name.startswith("@")):
            _mirror(original, mirrored)
        else:
            os.symlink(original, mirrored)


def unlink(root: str, links: dict[str, str]) -> None:
    """Take away what `link` made, or what a command put in its place."""
    for place in sorted(links):
        path = join(root, place)
        folder = os.path.dirname(path)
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
    """Give the owner the rights to read and delete a path and all below it. Links are not followed."""
    if islink(path):
        return
    mode = os.stat(path).st_mode & 0o777
    if not isdir(path):
        os.chmod(path, mode | 0o400)
        return
    os.chmod(path, mode | 0o700)
    for name in os.listdir(path):
        _unlock(join(path, name))


class Swap:
    """Puts a tree's entries in the place of the checkout's, and back.

    Each step leaves its state in `parking`, so that another process can finish what a killed one began.
    """

    def __init__(self, tree: str, checkout: str, parking: str) -> None:
        self.tree = tree
        self.checkout = checkout
        self.parking = parking
        self.parked = join(parking, "checkout")
        # Markers: all of the checkout's entries are parked; all of the tree's are in their place.
        self._emptied = join(parking, "emptied")
        self._filled = join(parking, "filled")
        # A link whose text is the checkout's owner and mode.
        self._status = join(parking, "status")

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
        if lexists(self.parked):
            for name in os.listdir(self.parked):
                _move(name, self.parked, self.checkout)
        discard(join(self.checkout, _DRAFT))
        if lexists(self._status):
            owner, mode = map(int, os.readlink(self._status).split())
            with contextlib.suppress(PermissionError):
                os.chown(self.checkout, owner, -1)
                os.chmod(self.checkout, mode)
        discard(self.parking)

    def _take_back(self, name: str) -> None:
        """Move an entry from the checkout's place to the tree or, failing that, delete it."""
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
    source = join(old, name)
    target = join(new, name)
    draft = join(new, _DRAFT)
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
