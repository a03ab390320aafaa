"""Which `npm` scripts and `make` rules are steps of the tests, whatever they are called. A build is none."""

import re

from git_bob.ecosystems import npm
from git_bob.ecosystems.makefile import Rule, rules_in

BUILDS = re.compile(r"(?i)build|compile|bundle|generate|prepare|install|clean")

_TEST_TARGET = re.compile(r"(?:test|check)[\w-]*")
_INNER_MAKE = re.compile(r"(?:\bmake|\$[({]MAKE[)}])(?: -\w+)* ([\w-]+)")
_MAKES_A_FILE = re.compile(r"\$[@<^]| -[oc] |\$[({](?:CC|CXX|FC|AR|LD)[)}]|\b(?:g?cc|g\+\+|clang|gfortran|javac)\s")


def scripts_of_tests(scripts: dict[str, str]) -> list[str]:
    """The names of the scripts that are named for tests, and of those that they call."""
    names = [name for name in scripts if "test" in name]
    for name in names:
        for call in npm.SCRIPT_CALL.finditer(scripts[name]):
            for called in npm.with_hooks(call["name"]):
                if called in scripts and called not in names and not BUILDS.search(called):
                    names.append(called)
    return names


def rules_of_tests(makefile: str) -> list[Rule]:
    """The rules that are named for tests, and those that they need or call."""
    rules = rules_in(makefile, r"[\w-]+")
    found = [rule for rule in rules if _TEST_TARGET.fullmatch(rule.target)]
    for outer in found:
        targets = {*outer.prerequisites, *_INNER_MAKE.findall(outer.recipe)}
        for rule in rules:
            if rule.target in targets and rule not in found and not _builds(rule):
                found.append(rule)
    return found


def _builds(rule: Rule) -> bool:
    return rule.target == "all" or bool(BUILDS.search(rule.target) or _MAKES_A_FILE.search(rule.recipe))
