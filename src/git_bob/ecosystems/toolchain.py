"""Ecosystems whose toolchain many machines lack."""

import shutil

from git_bob.ecosystems.base import Ecosystem, Setup
from git_bob.ecosystems.project import Project
from git_bob.ecosystems.registry import ecosystems_of


class NeedsToolchain(Ecosystem):
    """Offers its `commands` where `program` is on `PATH`, or where the project has no other check.

    A check that cannot start would spoil the verdict of the others. Alone, it tells people what to install.
    """

    program: str

    def commands(self, project: Project) -> list[str]:
        """The commands that run the tests."""
        raise NotImplementedError

    def test(self, project: Project) -> list[str]:
        if self.is_available(project) or not _has_other_checks(project):
            return self.commands(project)
        return []

    def note_absence(self, setup: Setup) -> None:
        """Say in the report that the program is missing."""
        setup.note(
            f"Tests that need `{self.program}` cannot run, as it is not on `PATH`. Install it in an earlier step."
        )

    def is_available(self, project: Project) -> bool:
        """Whether commands will find the program."""
        return shutil.which(self.program) is not None


def in_a_copy(command: str) -> str:
    """A set-up command that runs in a copy of the tree, so that no build of the old code is handed on to the checks."""
    return f'cd "$(mktemp -d)" && cp -R "$OLDPWD/." . && {command}'


def _has_other_checks(project: Project) -> bool:
    for ecosystem in ecosystems_of(project):
        lacks_its_program = isinstance(ecosystem, NeedsToolchain) and not ecosystem.is_available(project)
        if not lacks_its_program and ecosystem.test(project):
            return True
    return False
