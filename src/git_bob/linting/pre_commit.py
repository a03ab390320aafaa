"""A project's pre-commit hooks: installed with the network from the default branch, and run without it."""

import re
import shlex

from git_bob.environment.installer import error_in
from git_bob.environment.programs import Programs
from git_bob.linting.detect import Linter
from git_bob.workspace.repository import Repository

NAME = "pre-commit"

# It needs a repository that it may write to.
_GIT = 'export GIT_DIR="$TMPDIR/git" GIT_WORK_TREE="$PWD"; git init --quiet --initial-branch=work'
# It clones without git's variables, and under Landlock git stops at a system configuration that it may not read.
_WRAP_GIT = """\
mkdir "$TMPDIR/bin"
cat >"$TMPDIR/bin/git" <<END
#!/bin/sh
GIT_CONFIG_NOSYSTEM=1 exec "$(command -v git)" "\\$@"
END
chmod +x "$TMPDIR/bin/git"
PATH="$TMPDIR/bin:$PATH"
"""
_HOOK = re.compile(r"(?m)^- hook id: (\S+)\n((?:- .*\n)*)\n*(.*)")


def install(programs: Programs, repository: Repository) -> str:
    """Install pre-commit and the hooks. Gives the reason if that fails."""
    problem = programs.provide(NAME)
    if problem:
        return problem
    with repository.export(repository.rules.commit) as export:
        command = f"{_WRAP_GIT}{_GIT} && PRE_COMMIT_HOME={_home(programs)} pre-commit install-hooks"
        result = programs.fetch(command, export.root)
    if result.passed:
        return ""
    cause = re.search(r"(?m)^\s*(fatal: .*)", result.output)
    return f"its hooks did not install: {cause[1] if cause else error_in(result)}"


def linter(programs: Programs) -> Linter:
    """The installed hooks. Their database is copied, since pre-commit writes to it."""
    home = f'export PRE_COMMIT_HOME="$TMPDIR"; cp {_home(programs)}/db.db "$TMPDIR"'
    command = f'{home}; {_GIT} && git --literal-pathspecs add --force -- "$@" && pre-commit run --files "$@"'
    return Linter(NAME, command, command, codes=(0, 1))


def failing_hooks(output: str) -> dict[str, str]:
    """The hooks that failed without mending anything, each with the first line that it printed."""
    return {name: said for name, facts, said in _HOOK.findall(output) if "files were modified" not in facts}


def could_not_start(said: str) -> bool:
    """Whether that line is pre-commit's own, about a missing program."""
    return re.match(r"Executable `.*` (?:not found|is not executable)", said) is not None


def _home(programs: Programs) -> str:
    return shlex.quote(str(programs.folder / "hooks"))
