"""Setting an environment up for a tree, and keeping it in step with changes to that tree."""

from collections.abc import Sequence
from pathlib import Path

from git_bob.core.markdown import code
from git_bob.core.text import clip, duration, one_line, some
from git_bob.ecosystems.base import Build, Ecosystem
from git_bob.ecosystems.registry import ecosystems_of, usual_checks
from git_bob.environment import python
from git_bob.environment.builds import Builds
from git_bob.environment.installer import Installer, Step, error_in
from git_bob.environment.site import Site
from git_bob.environment.state import Environment


class Preparation:
    """The set-up of one job, from the trusted tree `origin`. `commands` and `checks` are the user's, or None."""

    def __init__(
        self,
        site: Site,
        environment: Environment,
        origin: str,
        commands: Sequence[str] | None,
        checks: Sequence[str] | None,
    ) -> None:
        self.site = site
        self.environment = environment
        self.origin = origin
        self.commands = commands
        self.project = site.project(origin)
        self.installer = Installer(site, environment, origin, usual_checks(self.project) if checks is None else checks)
        self.builds = Builds(site, environment, origin, {})
        self._followed = {(origin, True), (origin, False)}

    @property
    def failures(self) -> list[Step]:
        """The commands that failed, and should not have."""
        return [step for step in self.installer.steps if not (step.result.passed or step.optional)]

    @property
    def shortfalls(self) -> set[str]:
        """What went wrong so far, in words that are the same for the same fault."""
        return {step.command for step in self.failures} | set(self.installer.misses)

    def run(self) -> str:
        """Install and build. Gives what the model should know about the steps that failed."""
        installer = self.installer
        # An empty `setup` asks for nothing at all.
        ecosystems = [] if self.commands == [] else ecosystems_of(self.project)
        own_steps = self._install(ecosystems)
        builds = [build for ecosystem in ecosystems for build in ecosystem.build(self.project, installer)]

        products = {}
        if installer.steps:
            products = self.environment.keep_installed(installer.export.root, installer.made())
        self.builds = Builds(self.site, self.environment, self.origin, products)
        self._import_from_the_tree(is_built=bool(builds))
        self.builds.adopt(builds, own_steps)

        self._report(own_steps, builds)
        return "\n".join(map(_explain, self.failures))

    def follow(self, base: str, result: str) -> None:
        """Install what two trees need beyond the origin. Both sides get one environment, with the result's versions."""
        if self.commands == []:
            return
        for tree, upgrade in ((result, True), (base, False)):
            if (tree, upgrade) in self._followed:
                continue
            self._followed.add((tree, upgrade))
            if self.site.changes(self.origin, tree):
                changed = self.site.project(tree)
                for ecosystem in ecosystems_of(changed):
                    ecosystem.add(self.project, changed, self.installer, upgrade)

    def moved_versions(self, base: str, result: str) -> list[str]:
        """The packages of which two trees ask for different versions, while `follow` can give them only one."""
        if self.commands == []:
            return []
        old, new = self.site.project(base), self.site.project(result)
        moved = []
        for ecosystem in ecosystems_of(new):
            before, after = ecosystem.versions(old), ecosystem.versions(new)
            moved += [name for name in after if name in before and before[name] != after[name]]
        return moved

    def _install(self, ecosystems: list[Ecosystem]) -> list[Step]:
        """Provide the tools, and install with them. Gives the steps that came from the user."""
        installer = self.installer
        for ecosystem in ecosystems:
            ecosystem.provide(self.project, installer)
        if self.commands is None:
            for ecosystem in ecosystems:
                ecosystem.install(self.project, installer)
            return []
        earlier = len(installer.steps)
        for command in self.commands:
            installer.run(command)
        return installer.steps[earlier:]

    def _import_from_the_tree(self, is_built: bool) -> None:
        """Let tests import the tree's code, and not the old code that was installed from it."""
        if not any(path.endswith(("pyproject.toml", "setup.py")) for path in self.project.paths):
            return
        roots = [self.site.checkout]
        if self.installer.steps:
            roots.insert(0, self.installer.export.root)
        for copy in python.inspect(self.site)[1]:
            sources = list(map(Path, copy.sources))
            places = [path.relative_to(root) for path in sources for root in roots if path.is_relative_to(root)]
            if not copy.compiled:
                for place in places:
                    self.installer.import_from(place.as_posix())
            elif places and not is_built:
                self.builds.stuck = f"{code(copy.name)} is installed as a compiled copy"
                self.site.note(f"{self.builds.stuck}, so checks may test the code as it was before.")

    def _report(self, own_steps: list[Step], builds: list[Build]) -> None:
        advice = "Check `setup`" if self.commands else "Name the right commands as `setup`"
        for step in self.failures:
            if step.result.code is None:
                self.site.note(_hung(step))
                continue
            failed = f"The set-up command {code(step.command, 80)} failed."
            self.site.note(f"{failed} {advice} in `.git-bob.yml`. It said: {code(error_in(step.result), 300)}")
        made_once = [step.made for step in own_steps] + [build.renews for build in builds]
        old = [place for place in self.builds.kept if any(str(place) in made for made in made_once)]
        if old:
            made = some(sorted(code(str(place)) for place in old), 5)
            self.site.note(f"Set-up made {made} before the change, and both sides got it as it was then.")


def _hung(step: Step) -> str:
    text = (
        f"The set-up command {code(step.command, 80)} did not end within {duration(step.result.seconds)}, and was "
        "stopped. It may wait for a server, or be one: `setup` in `.git-bob.yml` takes only commands that end."
    )
    lines = step.result.output.strip().splitlines()
    if lines:
        text += f" Its last line: {code(lines[-1], 200)}"
    return text


def _explain(step: Step) -> str:
    ending = "ran out of time" if step.result.code is None else "failed"
    return f"The set-up command `{one_line(step.command)}` {ending}:\n{clip(step.result.output, 2000)}"
