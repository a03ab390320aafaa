"""What a `setup.py` states in plain values, read without running it."""

import ast
from collections import Counter
from contextlib import suppress
from typing import Any

from git_bob.core.syntax import parse_python


def stated_in(script: str) -> dict[str, Any]:
    """The arguments of `setup` that are literals, or names that stand for one literal."""
    tree = parse_python(script)
    if tree is None:
        return {}
    constants = _constants(tree)
    stated = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "setup":
            for keyword in node.keywords:
                value = constants.get(ast.unparse(keyword.value), keyword.value)
                with suppress(ValueError, TypeError):
                    stated[str(keyword.arg)] = ast.literal_eval(value)
    return stated


def _constants(tree: ast.Module) -> dict[str, ast.expr]:
    """The values of the names that are set once, at the top level."""
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    times_set = Counter(name.id for name in names if isinstance(name.ctx, ast.Store))
    assignments = [node for node in tree.body if isinstance(node, ast.Assign)]
    values = {ast.unparse(node.targets[0]): node.value for node in assignments}
    return {name: value for name, value in values.items() if times_set[name] == 1}
