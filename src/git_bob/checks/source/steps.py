"""Taking apart a command that reports no single tests: its steps, and the programs that they start."""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from git_bob.checks.files import Files
from git_bob.checks.source import inner, manifest
from git_bob.checks.source.commands import folder_of, is_linter, makefile_in, programs_in, started_by
from git_bob.ecosystems import npm
from git_bob.ecosystems.makefile import rules_from, targets_in, with_values
from git_bob.ecosystems.project import inside

_SOURCE_FOLDERS = {"src", "lib"}
_OWN_PROGRAMS = {"setup.py", "manage.py"}
# As in `lint:js`, `runLinters` or `cpplint`, and not in `flint` or `splinter`.
_NAME_OF_LINTING = re.compile(r"(?<![a-zA-Z])lint|Lint|LINT|[a-zA-Z]{2}lint(?![a-z])")
# After these, a part of a line does not mean by itself what it means in its place.
_SETS_THE_SCENE = re.compile(r"<<|(?:^|[;&|({])\s*(?:cd\s[^;&]*[$`]|(?:pushd|export|source|\.|if|for|while|case)\s)")


@dataclass(frozen=True)
class Step:
    """A part of a command, as a command of its own. `lints` is true where its name says so."""

    command: str
    lints: bool


class Parts:
    """The scripts and rules that a command reaches."""

    def __init__(self, command: str, files: Files) -> None:
        self._files = files
        self._folder = folder_of(command)
        self._command = command.removeprefix(inside(str(self._folder), ""))
        self._manifest = files.text(str(self._folder / "package.json"))
        makefile = makefile_in(self._folder, files)
        rules = rules_from(targets_in(command), makefile, stop_at=inner.builds)
        recipes = [with_values(rule.recipe.replace("\\\n", " "), makefile) for rule in rules]
        scripts = npm.scripts_of(self._manifest)
        names = inner.scripts_from(npm.called_by("\n".join([command, *recipes]), scripts), scripts)

        self._lines = [line for recipe in recipes for line in recipe.splitlines()] + [scripts[name] for name in names]
        own = {*targets_in(command), *(call["name"] for call in npm.SCRIPT_CALL.finditer(command))}
        self._calls = [["make", rule.target] for rule in rules if rule.target not in own]
        self._calls += [["npm", "run", name] for name in names if name not in own]

    def programs(self) -> set[str]:
        """The files that the steps start, but for builds and the project's own programs."""
        started = {path for line in self._lines for path in started_by([line], self._folder, self._files)}
        return {path for path in started if not self._is_source(PurePosixPath(path))}

    def steps(self) -> list[Step]:
        """The steps that can run alone. A command with a single one has none to tell apart."""
        lines = [self._command, *self._lines]
        if len(programs_in("\n".join(lines))) == 1:
            return []
        steps = [_step(self._folder, shlex.join(call), name=call[-1]) for call in self._calls]
        for line in lines:
            steps += self._steps_of(line)
        return list(dict.fromkeys(steps))

    def _steps_of(self, line: str) -> Iterator[Step]:
        """The pieces of a line that start a linter or a tracked program. No other is safe to run out of its place."""
        folder = self._folder
        scene = _SETS_THE_SCENE.search(line)
        for piece in re.split(r"&&|[;\n]", line[: scene.start()] if scene else line):
            programs = programs_in(piece)
            if len(programs) != 1 or re.search(r"[$`]", piece):
                continue
            words = programs[0]
            if words[0] == "cd":
                folder /= words[-1]
            elif is_linter(words) or started_by([piece], folder, self._files):
                yield _step(folder, piece.strip(), name=" ".join(words[:2]))

    def _is_source(self, path: PurePosixPath) -> bool:
        if inner.names_a_build(str(path)) or path.name in _OWN_PROGRAMS or _SOURCE_FOLDERS.intersection(path.parts):
            return True
        if "bin" in path.parts and not inner.names_a_test(path.name):
            return True
        offered = json.dumps(manifest.entry_points(self._manifest))
        return re.search(rf'"(?:[\w./-]*/)?{re.escape(path.name)}"', offered) is not None


def _step(folder: PurePosixPath, command: str, name: str) -> Step:
    lints = is_linter(programs_in(command)[0]) or _NAME_OF_LINTING.search(name) is not None
    return Step(inside(str(folder), f"{npm.EXPORT_PATH} && {command}"), lints)
