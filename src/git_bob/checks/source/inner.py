"""The `npm` scripts and `make` rules that tests start, whatever they are called. A build is not among them."""

import re
from collections.abc import Iterable

from git_bob.ecosystems import npm
from git_bob.ecosystems.makefile import Rule, rules_in

BUILDS = re.compile(r"(?i)build|compile|bundle|generate|prepare|install|clean")

_MAKE_CALL = re.compile(r"(?:\bmake|\$[({]MAKE[)}])(?: -\w+)* ([\w-]+)")
_MAKES_A_FILE = re.compile(r"\$[@<^]|\$[({](?:CC|CXX|FC|AR|LD)[)}]|\b(?:g?cc|g\+\+|clang|gfortran|javac)\s")


def targets_in(command: str) -> list[str]:
    """The targets that a command asks `make` for."""
    return _MAKE_CALL.findall(command)


def scripts_from(names: Iterable[str], scripts: dict[str, str]) -> list[str]:
    """The names of some scripts, of those that they call, and so on."""
    found = list(dict.fromkeys(names))
    for name in found:
        for called in npm.called_by(scripts[name], scripts):
            if called not in found and not BUILDS.search(called):
                found.append(called)
    return found


def rules_from(targets: Iterable[str], makefile: str) -> list[Rule]:
    """The rules for some targets, those that they need or call, and so on."""
    waiting: dict[str, list[Rule]] = {}
    for rule in rules_in(makefile, r"[\w-]+"):
        waiting.setdefault(rule.target, []).append(rule)
    found = [rule for target in targets for rule in waiting.pop(target, [])]
    for rule in found:
        for target in (*rule.prerequisites, *targets_in(rule.recipe)):
            rules = waiting.pop(target, [])
            if not any(map(_builds, rules)):
                found += rules
    return found


def _builds(rule: Rule) -> bool:
    return rule.target == "all" or bool(BUILDS.search(rule.target) or _MAKES_A_FILE.search(rule.recipe))
