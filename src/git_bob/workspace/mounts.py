"""What commands may read of the checkout beside its tracked files: dependencies and `sandbox.mounts`."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from git_bob.core.caches import DEPENDENCY_FOLDERS
from git_bob.core.errors import BobError
from git_bob.core.markdown import code
from git_bob.core.text import some
from git_bob.sandbox import host
from git_bob.workspace.export import Export


def from_checkout(checkout: Path, tree: Export, mounts: list[Path]) -> dict[Path, Path]:
    """Each place, relative if it is in the tree, with its source."""
    manifests = ("package.json", "pyproject.toml")
    projects = {PurePosixPath(), *(PurePosixPath(path).parent for path in tree.paths if path.endswith(manifests))}
    wanted = [checkout / project / name for project in projects for name in DEPENDENCY_FOLDERS]
    wanted += [Path(entry).parent for entry in os.get_exec_path() if _is_venv_in(checkout, Path(entry).parent)]
    found = [path for path in wanted if path.is_dir() and path.resolve().is_relative_to(checkout)]
    found += [part for path in mounts for part in _untracked(checkout, tree, path)]
    places = {path.relative_to(checkout) if path.is_relative_to(checkout) else path: path for path in found}
    return {place: source for place, source in places.items() if not _is_hidden(tree, place, source)}


def _is_hidden(tree: Export, place: Path, source: Path) -> bool:
    if place.is_absolute():
        return False
    if source.is_dir():
        return tree.hides(f"{place.as_posix()}/")
    return tree.hides(place.as_posix())


def find_mounts(checkout: Path, names: list[str]) -> tuple[list[Path], str]:
    """The paths of `sandbox.mounts` that this machine has, and a sentence about those that it lacks."""
    found = []
    missing = []
    for name in dict.fromkeys(names):
        # `Path.expanduser` raises for a name such as `~data`.
        path = Path(os.path.normpath(checkout / os.path.expanduser(name)))  # noqa: PTH111
        if not path.exists():
            missing.append(code(name))
        elif not host.may_show(path) or checkout.is_relative_to(path.resolve()) or ".git" in path.resolve().parts:
            raise BobError(f"`sandbox.mounts` names `{name}`, which may hold credentials. Name a narrower folder.")
        else:
            found.append(path)
    if missing:
        return found, f"`sandbox.mounts` names what does not exist here: {some(missing)}."
    return found, ""


def project_venv(checkout: Path, tree: Export) -> Path | None:
    """The checkout's `.venv`, where an earlier step has made it without activating it."""
    folder = checkout / ".venv"
    usable = _is_venv_in(checkout, folder) and (folder / "bin/python3").exists()
    return folder if usable and not (tree.hides(".venv/") or is_taken(tree, Path(".venv"))) else None


def is_taken(tree: Export, place: Path) -> bool:
    """Whether git tracks something at a place. What is committed must be what is tested."""
    name = place.as_posix()
    if place.is_absolute() or name in tree.submodules:
        return False
    return tree.tracks(name)


def copy_into(tree: Export, place: Path, source: Path) -> None:
    """Give a tree its own copy of something that would otherwise be mounted."""
    target = tree.root / place
    # A link on the way could lead out of the tree.
    if target.parent.resolve() == target.parent and not os.path.lexists(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, symlinks=True)
        else:
            shutil.copy2(source, target)


def make_private(tree: Export, folders: Iterable[Path], mounts: dict[Path, Path], can_mount: bool) -> dict[Path, Path]:
    """Give a tree its own copies of folders in what is mounted. Gives those that must be mounted at their places.

    Where that cannot be done, the whole mounted folder is copied into the tree, and taken out of `mounts`.
    """
    overlays = {}
    for folder in sorted(folders):
        for place in [place for place in mounts if folder.is_relative_to(place)]:
            if can_mount and folder != place:
                overlays[folder] = Path(tempfile.mkdtemp(dir=tree.folder))
                source = mounts[place] / folder.relative_to(place)
                if source.is_dir() and source.resolve() == source:
                    shutil.copytree(source, overlays[folder], symlinks=True, dirs_exist_ok=True)
            else:
                copy_into(tree, place, mounts.pop(place))
    return overlays


def _is_venv_in(checkout: Path, prefix: Path) -> bool:
    return prefix != checkout and prefix.is_relative_to(checkout) and (prefix / "pyvenv.cfg").exists()


def _untracked(checkout: Path, tree: Export, path: Path) -> list[Path]:
    """A mount as its parts that git does not track, so that the tracked ones stay the model's to change."""
    if not path.is_relative_to(checkout) or not is_taken(tree, path.relative_to(checkout)):
        return [path]
    children = (child for child in path.iterdir() if not child.is_symlink()) if path.is_dir() else ()
    return [part for child in children for part in _untracked(checkout, tree, child)]
