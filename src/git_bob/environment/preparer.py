"""Setting a shell up for its project, once."""

import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass

import yaml

from git_bob.core.errors import BobError, unexpected
from git_bob.core.log import log
from git_bob.ecosystems.base import Python
from git_bob.environment import python
from git_bob.environment.setup import Preparation
from git_bob.environment.shell import Shell
from git_bob.environment.shell_site import ShellSite


@dataclass(frozen=True)
class Recipe:
    """A model's commands, in the place of the settings `setup` and `checks`."""

    setup: list[str]
    checks: list[str] | None

    def as_settings(self) -> str:
        """Give the lines of `.git-bob.yml` that do the same."""
        values = {name: commands for name, commands in asdict(self).items() if commands}
        return yaml.safe_dump(values, sort_keys=False, width=math.inf).strip()


class Preparer:
    """Runs the set-up. That has the network, so it runs on `origin`: a commit that no outsider or model has shaped."""

    def __init__(self, shell: Shell, origin: str, recipe: Recipe | None = None) -> None:
        self.shell = shell
        self.origin = origin
        self.recipe = recipe
        self.site = ShellSite(shell, untrusted=recipe.setup if recipe else ())
        self.preparation: Preparation | None = None
        # What the commands that failed have said.
        self.errors = ""
        # Why a set-up in the background did not get to its end, if it did not.
        self.crash = ""
        self._thread = ThreadPoolExecutor(1)
        self._background: Future[None] | None = None
        self._is_over = False
        self._news = ""

    def close(self) -> None:
        """End what still runs."""
        self.site.cancel.set()
        self._thread.shutdown()

    @property
    def checks(self) -> list[str] | None:
        """The checks that the maintainers or a recipe have chosen."""
        if self.recipe and self.recipe.checks:
            return self.recipe.checks
        return self.shell.repository.settings.checks

    @property
    def commands_run(self) -> list[str]:
        """The set-up commands so far."""
        if self.preparation is None:
            return []
        return [step.command for step in self.preparation.installer.steps]

    def start(self, then: Callable[[], None]) -> bool:
        """Set up in the background, and call `then` if no step fails. Says whether the sandbox allows that.

        Only under bubblewrap does a command leave the checkout in its place, and ask no question at the terminal.
        """
        if not self.shell.confinement.is_bubblewrap:
            return False
        self._background = self._thread.submit(self._run, then)
        return True

    def wait(self) -> None:
        """Return once the shell is set up."""
        if self._is_over or self.shell.confinement.obstacle:
            return
        self._is_over = True
        with self.shell.clock.paused():
            if self._background:
                self._join(self._background)
            else:
                self._run(then=lambda: None)
        self._news = self.errors

    def take_news(self) -> str:
        """Give what the model should know about a set-up that is over, and has not been told yet."""
        news = self._news
        self._news = ""
        return news

    def adopt(self, other: "Preparer") -> None:
        """Take over what a recipe has installed for another shell of the same origin."""
        assert other.preparation is not None
        assert other.recipe is not None
        self.preparation = other.preparation
        self.recipe = other.recipe
        # The recipe may have replaced pip itself, so later installs too must reach only the registries.
        self.site = other.site
        self.shell.environment = other.shell.environment
        self.shell.builds = other.shell.builds
        self.preparation.follow(self.origin, self.shell.tree.source)
        self._news = f"The usual set-up failed, and these settings took its place:\n{other.recipe.as_settings()}"

    def begin_python(self) -> None:
        """Make the job's Python environment, once."""
        python.begin(self.site, self.shell.environment)

    def installed_python(self) -> Python:
        """Give the project's Python, and its packages."""
        return python.inspect(self.site)[0]

    def install_wheels(self, names: list[str]) -> str:
        """Install packages from the index, and say which."""
        with self.shell.clock.paused():
            return python.install_wheels(self.site, self.shell.environment, names)

    def _join(self, background: Future[None]) -> None:
        """Wait for the set-up. The model is at work by now, and its work is worth keeping without a verdict."""
        try:
            background.result()
        except Exception as error:
            log.exception("The set-up failed.")
            reason = str(error) if isinstance(error, BobError) else unexpected(error)
            self.crash = f"The set-up broke off. {reason}"

    def _run(self, then: Callable[[], None]) -> None:
        commands = self.recipe.setup if self.recipe else self.shell.repository.settings.setup
        preparation = Preparation(self.site, self.shell.environment, self.origin, commands, self.checks)
        self.preparation = preparation
        try:
            self.errors = preparation.run()
        finally:
            self.shell.builds = preparation.builds
        preparation.follow(self.origin, self.shell.tree.source)
        if not preparation.failures and not self.site.cancel.is_set():
            then()
