"""The `npm` scripts and `make` rules that tests start, whatever they are called. A build is not among them."""

import re
from collections.abc import Iterable

from git_bob.ecosystems import npm
from git_bob.ecosystems.makefile import Rule

BUILDS = re.compile(r"(?i)build|compile|bundle|generate|prepare|install|clean")

_MAKES_A_FILE = re.compile(r"\$[@<^]|\$[({](?:CC|CXX|FC|AR|LD)[)}]|\b(?:g?cc|g\+\+|clang|gfortran|javac)\s")


def scripts_from(names: Iterable[str], scripts: dict[str, str]) -> list[str]:
    """The names of some scripts, of those that they call, and so on."""
    found = list(dict.fromkeys(names))
    for name in found:
        for called in npm.called_by(scripts[name], scripts):
            if called not in found and not BUILDS.search(called):
                found.append(called)
    return found


def builds(rule: Rule) -> bool:
    """Whether a rule makes files, by its target or its recipe."""
    if rule.target == "all" or not re.fullmatch(r"[\w-]+", rule.target):
        return True
    return bool(BUILDS.search(rule.target) or _MAKES_A_FILE.search(rule.recipe))
