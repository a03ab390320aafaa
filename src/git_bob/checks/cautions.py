"""Changes that a reader should look at, because they can make checks pass without making the code right."""

import re

from git_bob.checks.evidence import Cautions
from git_bob.checks.source.bodies import tests_in
from git_bob.checks.source.code import language_of, statements
from git_bob.checks.source.roles import TEST_SETTINGS
from git_bob.checks.source.split import Split, alters_shared_code

_DEPENDENCIES = re.compile(
    r"(?:^|/)(?:[^/]*requirements[^/]*\.(?:txt|in)|requirements/[^/]+|pyproject\.toml|setup\.(?:py|cfg)|Pipfile"
    r"|environment\.ya?ml|pixi\.toml|pylock\.toml|package(?:-lock)?\.json|pnpm-lock\.yaml|[^/]+\.lock|Cargo\.toml"
    r"|go\.(?:mod|sum)|Gemfile|pom\.xml|build\.gradle(?:\.kts)?|DESCRIPTION|Project\.toml)$"
)
_SKIP = re.compile(
    r"\.(?:skip|skipif|skipIf|skipUnless|skipTest|importorskip|xfail|expectedFailure|todo|only)\b|\bt\.Skip"
    r"|\bx(?:it|describe|test)\(|#\[ignore|@(?:Disabled|Ignore|skip)|SkipTest|\bskip:\s*true"
)


def cautions(split: Split, compared: set[str]) -> Cautions:
    """What to look at. The old tests of the files in `compared` have run one by one, so their text is not judged."""
    settings = [change.path for change in split.tests if TEST_SETTINGS.search(change.path)] + split.embedded_settings
    deleted = []
    skipped = []
    changed = []
    for change in split.tests:
        path = change.path
        if path in compared or path in settings or change.added or not language_of(path):
            continue
        if change.deleted:
            deleted.append(path)
            continue
        old, new = split.base.text(path), split.result.text(path)
        before, after = tests_in(path, old), tests_in(path, new)
        deleted += [f"{path}::{name}" for name in before if name not in after]
        if len(_SKIP.findall(new)) > len(_SKIP.findall(old)):
            skipped.append(path)
        elif before:
            changed += [f"{path}::{name}" for name in before if after.get(name, before[name]) != before[name]]
        elif _loses_lines(path, old, new):
            changed.append(path)
    dependencies = [change.path for change in (*split.source, *split.tests) if _DEPENDENCIES.search(change.path)]
    return Cautions(tuple(deleted), tuple(skipped), tuple(changed), tuple(settings), tuple(dependencies))


def _loses_lines(path: str, old: str, new: str) -> bool:
    before, after = statements(path, old), statements(path, new)
    return not set(before) <= set(after) and alters_shared_code(before, after)
