"""What the maintainers have written for some work alone: for a folder, a review, a skill or a pull request."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

import yaml

MAX_SKILLS = 50

_FRONT_MATTER = re.compile(r"(?s)\A---[ \t]*\r?\n(.*?)\r?\n---")
_NOT_OURS = {"node_modules", "vendor", "third_party", "fixtures", "testdata"}
_TEMPLATE = re.compile(
    r"(?i)(?:(?:\.github|\.gitea|\.forgejo|docs)/)?pull_request_template(?:\.md|\.txt)?"
    r"|\.gitlab/merge_request_templates/default\.md"
)


@dataclass(frozen=True)
class Skill:
    """A folder with a `SKILL.md`."""

    name: str
    description: str
    folder: str


class Guides:
    """Reads each of these files when it is first wanted. `read` gives nothing for one that is missing or hidden."""

    def __init__(
        self,
        paths: Collection[str] = (),
        read: Callable[[str], str] = lambda _: "",
        hides: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self._paths = paths
        self.read = read
        self._hides = hides

    @cached_property
    def folders(self) -> set[str]:
        """The folders below the root that have an `AGENTS.md`."""
        return {path.removesuffix("/AGENTS.md") for path in self._named("AGENTS.md")}

    def folders_above(self, path: str) -> list[str]:
        """List those of them that hold a path or are that path, the outermost first."""
        places = [path, *map(str, PurePosixPath(path).parents)]
        return [place for place in reversed(places) if place in self.folders]

    @cached_property
    def for_reviews(self) -> str:
        """The text of `REVIEW.md`."""
        return self.read("REVIEW.md") or self.read(".github/REVIEW.md")

    @cached_property
    def template(self) -> str:
        """The template for a pull request's description."""
        candidates = [path for path in self._paths if "_template" in path.lower()]
        for path in sorted(filter(_TEMPLATE.fullmatch, candidates)):
            text = _FRONT_MATTER.sub("", self.read(path)).strip()
            if text:
                return text
        return ""

    @cached_property
    def skills(self) -> dict[str, Skill]:
        """The skills, by name."""
        files = [path for path in self._named("SKILL.md") if _NOT_OURS.isdisjoint(path.split("/"))]
        skills: dict[str, Skill] = {}
        for path in sorted(files)[:MAX_SKILLS]:
            text = self.read(path)
            if text:
                skill = _skill(path.removesuffix("/SKILL.md"), text)
                skills.setdefault(skill.name, skill)
        return skills

    def files_of(self, skill: Skill) -> list[str]:
        """List a skill's files, as named from its folder."""
        prefix = f"{skill.folder}/"
        paths = [path for path in self._paths if path.startswith(prefix) and not self._hides(path)]
        return sorted(path.removeprefix(prefix) for path in paths)

    def _named(self, name: str) -> list[str]:
        """List the files of a name below the root, without the hidden ones."""
        ending = f"/{name}"
        return [path for path in self._paths if path.endswith(ending) and not self._hides(path)]


def _skill(folder: str, text: str) -> Skill:
    """Read a skill's front matter. With a broken one it still has the name of its folder."""
    found = _FRONT_MATTER.match(text)
    try:
        fields = yaml.safe_load(found[1]) if found else {}
    except yaml.YAMLError:
        fields = {}
    if not isinstance(fields, dict):
        fields = {}
    return Skill(str(fields.get("name") or folder.rpartition("/")[2]), str(fields.get("description") or ""), folder)
