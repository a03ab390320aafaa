"""Which paths the model may see, and which may be published."""

import os
from pathlib import Path, PurePosixPath

from git_bob.core.errors import ToolError
from git_bob.workspace.export import Export

HIDDEN_FILE = ".gitbobignore"
GONE = f"is not on the default branch, so it may be an earlier name of a file that {HIDDEN_FILE} hides from you."

# A change to one of these could run code with the repository's secrets, or loosen the bot's own rules.
_PROTECTED = (
    ".github/workflows",
    ".github/actions",
    ".gitlab/ci",
    ".gitea",
    ".forgejo",
    ".git-bob.yml",
    ".woodpecker",
    ".woodpecker.yml",
    ".woodpecker.yaml",
    ".drone.yml",
    ".circleci",
    ".buildkite",
    "jenkinsfile",
    "azure-pipelines.yml",
    ".travis.yml",
    ".cirrus.yml",
    "appveyor.yml",
    ".appveyor.yml",
)


def is_protected(path: str) -> bool:
    """Whether a change to this path is never pushed. `.github` as a file counts: it could be a link."""
    lowered = path.lower()
    if any(part == HIDDEN_FILE or part.endswith(".gitlab-ci.yml") for part in lowered.split("/")):
        return True
    return lowered in (".github", ".gitlab") or any(f"{lowered}/".startswith(f"{name}/") for name in _PROTECTED)


class Gate:
    """The one check that every path from the model passes. The model knows the export's root as `shown_as`."""

    def __init__(self, files: Export, shown_as: Path) -> None:
        self.files = files
        self.shown_as = shown_as
        self.root = files.root
        self.hides = files.hides
        # The paths that have passed.
        self.visited: set[str] = set()

    def resolve(self, path: str, follow: bool = True) -> Path:
        """The real file behind a path. Without `follow`, a link stands for itself."""
        if "\0" in path:
            raise ToolError("A path cannot hold a NUL character.")
        named = PurePosixPath(path)
        if named.is_relative_to(self.shown_as.as_posix()):
            named = named.relative_to(self.shown_as.as_posix())
        given = self.root / named
        follow = follow or named.name in ("", "..")
        if follow:
            real = Path(os.path.realpath(given))
        else:
            real = Path(os.path.realpath(given.parent)) / given.name
        if real.is_relative_to(self.root):
            self.files.reach(self.relative(real))
        for candidate in (Path(os.path.normpath(given)), real):
            if not candidate.is_relative_to(self.root):
                raise ToolError(f"{path} is outside the repository. Use a path relative to its root.")
            relative = self.relative(candidate)
            if ".git" in relative.lower().split("/"):
                raise ToolError(f"{path} belongs to git. Use `run` with `git log` or `git diff`.")
            if relative != "." and (self.hides(relative) or (real.is_dir() and self.hides(f"{relative}/"))):
                raise ToolError(f"{path} is hidden from you by {HIDDEN_FILE}. Work without it.")
        self.visited.add(self.relative(real))
        return real

    def relative(self, file: Path) -> str:
        """A file's path in the repository."""
        return file.relative_to(self.root).as_posix()
