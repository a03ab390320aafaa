"""Tests, and settings for them, that live inside other files: Rust's test modules, doctests, a manifest's tables."""

import ast
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import PurePosixPath
from typing import Any

from git_bob.checks.source.code import JAVASCRIPT, end_of_brackets, language_of, skeleton
from git_bob.checks.source.inner import builds, scripts_from
from git_bob.core.syntax import parse_python
from git_bob.ecosystems import npm
from git_bob.ecosystems.makefile import MAKEFILES, assignments_in, rules_from, rules_in

_TABLE = r"(?ms)^(\[\[?(?:{})\]\]?)[ \t\r]*(?:#[^\n]*)?$.*?(?=^\[|\Z)"
_SETTINGS = {
    "pyproject.toml": _TABLE.format(r"tool\.pytest[\w.]*"),
    "setup.cfg": _TABLE.format("tool:pytest"),
    "Cargo.toml": _TABLE.format(r"test|dev-dependencies[\w.-]*"),
    "CMakeLists.txt": r"(?mi)^(?=\w*test|\w+\s*\([^()]*test)(\w+)\s*\((?:[^()]|\([^()]*\))*\)[ \t\r]*\n?",
}
_TEST_TARGETS = r"(?:test|check)[\w-]*"
LISTS_OF_TESTS = r"(?:\w+_)?TESTS|TEST_(?:PROG(?:RAM)?S|BINS|SCRIPTS|TARGETS)|check_(?:PROGRAMS|SCRIPTS)"
# What automake builds a test from.
_PARTS_OF_A_TEST = r"(?:\w+_)?(?:tests?|check)\w*_(?:SOURCES|LDADD|C(?:PP|XX)?FLAGS)"
_RUST_TEST = re.compile(r"(?m)(?:^[ \t]*#\[.*\]\s*\n)*^[ \t]*#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)")
_RUST_ITEM = re.compile(
    r"(?m)^((?:[ \t]*///.*\n)*)(?:[ \t]*#\[.*\]\s*\n)*[ \t]*(?:pub(?:\([^)]*\))? )?(?:(?:const|async|unsafe) )*"
    r"(?:fn|struct|enum|trait|type|mod|macro_rules!) (\w+)"
)
_IN_SOURCE_VITEST = re.compile(r"(?m)^if\s*\(import\.meta\.vitest\)\s*\{")
_NODE_TEST_KEYS = ("jest", "mocha", "ava", "vitest")


@dataclass(frozen=True)
class Region:
    """A part of a text. An `attached` one, such as a docstring, means nothing out of its place."""

    name: str
    start: int
    end: int
    attached: bool = False


def with_tests_of(path: str, code: str, tests: str, doctests: bool, functions: bool) -> str:
    """One version of a file, `code`, with the embedded tests of another.

    `doctests` says whether any are run, and `functions` whether a Python module's own test functions are.
    """
    if PurePosixPath(path).name == "package.json":
        return _with_test_scripts(code, tests)
    if PurePosixPath(path).name in MAKEFILES:
        code = _with_inner_rules(code, tests)
    own = _numbered(regions(path, code, doctests, functions))
    wanted = _numbered(regions(path, tests, doctests, functions))
    parts = []
    done = 0
    for key, region in own.items():
        parts.append(code[done : region.start])
        if key in wanted:
            parts.append(tests[wanted[key].start : wanted[key].end])
        elif region.attached:
            parts.append(code[region.start : region.end])
        done = region.end
    parts.append(code[done:])
    for key, region in wanted.items():
        if key not in own and not region.attached:
            parts.append(f"\n{tests[region.start : region.end]}\n")
    return "".join(parts)


def regions(path: str, text: str, doctests: bool, functions: bool = False) -> list[Region]:
    """The embedded tests of a file, in their order. None lies inside another."""
    name = PurePosixPath(path).name
    language = language_of(path)
    found: list[Region] = []
    if name in _SETTINGS:
        found += [Region(match[1], *match.span()) for match in re.finditer(_SETTINGS[name], text)]
    elif name in MAKEFILES:
        found += _makefile_tests(name, text)
    elif language == "rust":
        found += _rust_tests(skeleton(path, text))
        found += _rust_docs(text) if doctests else []
    elif language == "python":
        found += _docstrings(text) if doctests else []
        found += _test_functions(text) if functions else []
    elif language in JAVASCRIPT and "import.meta.vitest" in text:
        bare = skeleton(path, text)
        for match in _IN_SOURCE_VITEST.finditer(bare):
            found.append(Region("vitest", match.start(), end_of_brackets(bare, match.end() - 1)))
    outermost: list[Region] = []
    for region in sorted(found, key=lambda region: (region.start, region.end)):
        if not outermost or region.start >= outermost[-1].end:
            outermost.append(region)
    return outermost


def _numbered(found: list[Region]) -> dict[tuple[str, int], Region]:
    numbered: dict[tuple[str, int], Region] = {}
    counts: dict[str, int] = {}
    for region in found:
        counts[region.name] = counts.get(region.name, 0) + 1
        numbered[region.name, counts[region.name]] = region
    return numbered


def _makefile_tests(name: str, text: str) -> Iterator[Region]:
    for rule in rules_in(text, _TEST_TARGETS):
        yield Region(rule.target, rule.start, rule.end)
    is_automake = name == "Makefile.am"
    variables = f"{LISTS_OF_TESTS}|{_PARTS_OF_A_TEST}" if is_automake else LISTS_OF_TESTS
    for assignment in assignments_in(text, variables):
        # To `make` itself, a variable means something only in its place, before the rules that use it.
        yield Region(f"{assignment['name']} =", *assignment.span(), attached=not is_automake)


def _rust_tests(bare: str) -> Iterator[Region]:
    for attribute in _RUST_TEST.finditer(bare):
        after = end_of_brackets(bare, bare.rindex("[", 0, attribute.end()))
        opening = re.compile("[{;]").search(bare, after)
        if not opening:
            continue
        end = end_of_brackets(bare, opening.start()) if opening[0] == "{" else opening.end()
        if bare.startswith(";", end):
            end += 1
        item = re.search(r"\b(?:mod|fn|use|impl|struct|const|static)\b[^({]*", bare[after : opening.start()])
        # An attribute can also stand on a field or a statement.
        if item:
            yield Region(" ".join(item[0].split()), attribute.start(), end)


def _rust_docs(text: str) -> Iterator[Region]:
    inner = re.search(r"(?m)(?:^//!.*\n)+", text)
    if inner:
        yield Region("crate", *inner.span(), attached=True)
    for item in _RUST_ITEM.finditer(text):
        yield Region(item[2], *item.span(1), attached=True)


def _docstrings(text: str) -> Iterator[Region]:
    """Each definition's docstring as whole lines, or the empty place where one would stand."""
    tree = parse_python(text)
    if not tree:
        return
    lines = text.split("\n")
    starts = _starts_of(lines)
    for name, node in (("", tree), *python_definitions(tree)):
        if not node.body:
            continue
        first = node.body[0]
        line = first_line(first)
        if lines[line - 1][: first.col_offset].strip():
            # The body stands on the line of its `def`.
            continue
        last = (first.end_lineno or line) if ast.get_docstring(node) is not None else line - 1
        yield Region(name, starts[line - 1], starts[last], attached=True)


def _test_functions(text: str) -> Iterator[Region]:
    tree = parse_python(text)
    starts = _starts_of(text.split("\n"))
    for node in tree.body if tree else ():
        if isinstance(node, Definition) and is_test_function(node):
            yield Region(node.name, starts[first_line(node) - 1], starts[node.end_lineno or node.lineno] - 1)


def is_test_function(node: ast.stmt) -> bool:
    """Whether a statement defines a function or class that is named as a test."""
    return isinstance(node, Definition) and node.name.lower().startswith("test")


def _starts_of(lines: list[str]) -> list[int]:
    return [0, *accumulate(len(line) + 1 for line in lines)]


Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def python_definitions(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, Definition]]:
    """Functions, classes and methods, with their dotted names."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Definition):
            yield prefix + child.name, child
        if isinstance(child, ast.ClassDef):
            yield from python_definitions(child, f"{prefix}{child.name}.")
        elif isinstance(child, ast.If | ast.Try | ast.With | ast.ExceptHandler):
            yield from python_definitions(child, prefix)


def first_line(statement: ast.stmt) -> int:
    """Where a statement begins, with its decorators."""
    decorators = statement.decorator_list if isinstance(statement, Definition) else []
    return min([statement.lineno, *(decorator.lineno for decorator in decorators)])


def _with_inner_rules(code: str, tests: str) -> str:
    """A Makefile with the other's form of each rule that the tests of either one start. None is taken away."""
    targets = set()
    for makefile in (code, tests):
        named = [rule.target for rule in rules_in(makefile, _TEST_TARGETS)]
        targets |= {rule.target for rule in rules_from(named, makefile, stop_at=builds)}.difference(named)
    wanted: dict[str, list[str]] = {}
    for rule in rules_in(tests, r"[\w-]+"):
        if rule.target in targets:
            wanted.setdefault(rule.target, []).append(tests[rule.start : rule.end])
    parts = []
    done = 0
    for rule in rules_in(code, r"[\w-]+"):
        if wanted.get(rule.target):
            text = wanted[rule.target].pop(0)
            if text.rstrip() != code[rule.start : rule.end].rstrip():
                parts += [code[done : rule.start], f"{text.rstrip()}\n"]
                done = rule.end
    added = [f"\n{text}\n" for texts in wanted.values() for text in texts]
    return "".join([*parts, code[done:], *added])


def _inner_scripts(manifest: str) -> list[str]:
    scripts = npm.scripts_of(manifest)
    return scripts_from([name for name in scripts if "test" in name], scripts)


def _with_test_scripts(code: str, tests: str) -> str:
    try:
        package = json.loads(code)
        other = json.loads(tests)
        merged = _replacing(package, other, _NODE_TEST_KEYS)
        scripts = package.get("scripts", {})
        other_scripts = other.get("scripts", {})
        names = [name for name in (*scripts, *other_scripts) if "test" in name]
        # One that the other side lacks is kept, as a build may call it too.
        names += [name for name in _inner_scripts(code) + _inner_scripts(tests) if name in other_scripts]
        if names:
            merged["scripts"] = _replacing(scripts, other_scripts, names)
    except (ValueError, AttributeError, TypeError):
        return code
    if merged == package:
        return code
    return tests if merged == other else json.dumps(merged, indent=2) + "\n"


def _replacing(table: dict[str, Any], other: dict[str, Any], keys: list[str] | tuple[str, ...]) -> dict[str, Any]:
    merged = {key: value for key, value in table.items() if key not in keys or key in other}
    merged.update({key: other[key] for key in keys if key in other})
    return merged
