"""Which linters a project's files ask for, without a process."""

import pytest

from git_bob.ecosystems import Project
from git_bob.linting.detect import usual_linters


def hook(repository, name, revision="v1.2.3"):
    return f"- repo: https://example.org/{repository}\n  rev: {revision}\n  hooks:\n  - id: {name}\n"


@pytest.mark.parametrize(
    ("settings", "hooks", "found"),
    [
        ("", hook("black", "black"), {"black": "black==1.2.3"}),
        ("", hook("black-pre-commit-mirror.git", "black-jupyter"), {"black": "black==1.2.3"}),
        ("", hook("black-box", "black-box"), {}),
        ("", hook("blacken-docs", "blacken-docs") + hook("black", "black", "24.1.0"), {"black": "black==24.1.0"}),
        ("", hook("ruff-pre-commit", "ruff"), {"ruff check": "ruff==1.2.3"}),
        ("[tool.ruff]", hook("trufflehog", "trufflehog"), {"ruff check": "ruff", "ruff format": "ruff"}),
    ],
)
def test_a_linter_is_known_by_its_whole_name(settings, hooks, found):
    files = {"pyproject.toml": settings, ".pre-commit-config.yaml": f"repos:\n{hooks}"}
    linters = usual_linters(Project(sorted(files), lambda path: files[path].encode()))
    assert {linter.name: linter.package for linter in linters} == found
