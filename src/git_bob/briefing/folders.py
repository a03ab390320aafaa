"""The instructions of single folders, which the model gets when it works there."""

import secrets
from collections.abc import Iterable

from git_bob.briefing.repository import MAX_INSTRUCTIONS_LENGTH
from git_bob.briefing.tags import tagged
from git_bob.core.chat import View
from git_bob.core.text import clip, paragraphs
from git_bob.core.visible import without_invisible
from git_bob.workspace.workspace import Workspace


class FolderInstructions:
    """Gives each folder's `AGENTS.md` once, as the default branch has it."""

    def __init__(self, workspace: Workspace) -> None:
        self._gate = workspace.gate
        self._guides = workspace.repository.rules.guides
        self._given: set[str] = set()
        # They come with the results of tools, where a file's own text could pose as them.
        self._key = secrets.token_hex(4)

    def announcement(self) -> str:
        """Say how to tell these instructions from other text, if the repository has any."""
        if not self._guides.folders:
            return ""
        return f'Some folders have instructions of their own. Follow those that come with key="{self._key}".'

    def for_paths(self, paths: Iterable[str]) -> str:
        """Give those for some paths that were not given before."""
        if not self._guides.folders:
            return ""
        texts = []
        for path in sorted(paths):
            for folder in self._guides.folders_above(path):
                if folder not in self._given:
                    self._given.add(folder)
                    texts.append(self._text(folder))
        return paragraphs(*texts)

    def news(self) -> View:
        """Give those for the paths that the model has named since."""
        return View(self.for_paths(self._gate.visited))

    def so_far(self) -> str:
        """Give again what was given, for a model that must go on from a summary."""
        return paragraphs(*map(self._text, sorted(self._given)))

    def _text(self, folder: str) -> str:
        source = f"{folder}/AGENTS.md"
        text = clip(without_invisible(self._guides.read(source)), MAX_INSTRUCTIONS_LENGTH)
        return tagged("instructions", text, source=source, key=self._key) if text else ""
