"""The test commands of a project whose settings name none."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from git_bob.checks.source.roles import is_python_test
from git_bob.workspace import dependencies
from git_bob.workspace.tree import Tree


def usual_checks(tree: Tree) -> list[str]:
    """The obvious test command of each ecosystem in a tree."""
    found = list(_ecosystem_checks(tree))
    rule = re.search(r"^(test|check)\s*:(?!=).*(?:\n\t.*)*", dependencies.read(tree, "Makefile"), re.MULTILINE)
    # Beside another ecosystem, a Makefile often only wraps that one's tests.
    if rule and not (found and re.search(r"pytest|tox|npm|yarn|cargo|go test", rule[0])):
        found.append(f"make {rule[1]}")
    return found


def _ecosystem_checks(tree: Tree) -> Iterator[str]:
    if any(map(is_python_test, tree.paths)):
        yield "python3 -m pytest -q"
    for folder in dependencies.projects(tree.paths, "package.json"):
        package = dependencies.parsed(tree, str(PurePosixPath(folder, "package.json")))
        scripts = package.get("scripts")
        if isinstance(scripts, dict) and "no test specified" not in str(scripts.get("test", "no test specified")):
            yield dependencies.inside(folder, "npm test")
        elif (tree.root / folder / "pnpm-workspace.yaml").exists():
            yield dependencies.inside(folder, "pnpm --recursive test")
        elif package.get("workspaces") and any(
            '"test"' in dependencies.read(tree, path) for path in tree.paths if path.endswith("/package.json")
        ):
            yield dependencies.inside(folder, "npm test --workspaces --if-present")
    for manifest, command in (("Cargo.toml", "cargo test --offline"), ("go.mod", "go test ./...")):
        for folder in dependencies.projects(tree.paths, manifest):
            yield dependencies.inside(folder, command)
