"""What a change alters in a Python module that holds its own tests."""

import ast
import re

from git_bob.checks.source.embedded import Definition, is_test_function
from git_bob.core.syntax import parse_python

_SERVES_TESTS = re.compile(r"(?i)test|check|assert|expect|fixture|helper|mock|fake")


def changed_definitions(old: str, new: str) -> set[str] | None:
    """The functions and classes that differ, apart from the tests. None if anything else does that tests may own."""
    before, after = parse_python(old), parse_python(new)
    if before is None or after is None:
        return None
    names = set()
    for side, other in ((before, after), (after, before)):
        unchanged = set(map(ast.dump, other.body))
        for node in side.body:
            if ast.dump(node) in unchanged or is_test_function(node) or isinstance(node, ast.Import | ast.ImportFrom):
                continue
            if not isinstance(node, Definition) or _SERVES_TESTS.search(_head_of(node)):
                return None
            names.add(node.name)
    return names


def names_used_by_code(text: str) -> set[str]:
    """The names that a module's statements use, other than its tests."""
    tree = parse_python(text)
    names = set()
    for statement in tree.body if tree else ():
        if not (isinstance(statement, Definition) and _SERVES_TESTS.search(_head_of(statement))):
            names |= {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
    return names


def _head_of(node: Definition) -> str:
    bases = node.bases if isinstance(node, ast.ClassDef) else []
    return " ".join([node.name, *map(ast.unparse, [*node.decorator_list, *bases])])
