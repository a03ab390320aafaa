"""Reading the repository's skills."""

from git_bob.core.errors import ToolError
from git_bob.core.text import paragraphs, some
from git_bob.core.visible import without_invisible
from git_bob.workspace.guides import Guides


def read_skill(guides: Guides, name: str, file: str = "") -> str:
    """Read one of the maintainers' skills, or another file in its folder."""
    if name not in guides.skills:
        raise ToolError(f"There is no skill {name!r}. The skills are {some(guides.skills, 50)}.")
    skill = guides.skills[name]
    files = guides.files_of(skill)
    if file and file not in files:
        raise ToolError(f"The skill has no file {file!r}. It has {some(files, 50)}.")
    text = without_invisible(guides.read(f"{skill.folder}/{file or 'SKILL.md'}"))
    if file or len(files) == 1:
        return text
    return paragraphs(text, f"[The files in {skill.folder}: {some(files, 50)}]")
