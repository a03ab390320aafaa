"""The `npm` scripts and `make` rules that tests start, whatever they are called. A build is not among them."""

import re
from collections.abc import Iterable

from git_bob.ecosystems import npm
from git_bob.ecosystems.makefile import Rule

_BUILDS = re.compile(r"(?i)build|compile|bundle|generate|prepare|install|clean")
# As in `check-build`, `verifyBundle.js` or `install.test.sh`, and not in `build-tests` or `checksums`.
_JUDGES = re.compile(
    r"(?<![a-z])(?:[Cc]heck|[Vv]erify|[Vv]alidate|[Ss]moke|[Ss]elf-?(?:test|check))(?![a-z])|^test[-_]|\.(?:test|spec)\."
)
_MAKES_A_FILE = re.compile(
    r"\$@|\$[({](?:CC|CXX|FC|AR|LD|(?:LINK|COMPILE)\.\w+)[)}]|\b(?:g?cc|g\+\+|clang|gfortran|javac)\s"
)


def names_a_test(name: str) -> bool:
    """Whether the name of a script, a rule or a file says that it judges something."""
    return _JUDGES.search(name.rpartition("/")[2]) is not None


def names_a_build(name: str) -> bool:
    """Whether it says that it builds, and not that it judges a build."""
    return _BUILDS.search(name) is not None and not names_a_test(name)


def scripts_from(names: Iterable[str], scripts: dict[str, str]) -> list[str]:
    """The names of some scripts, of those that they call, and so on."""
    found = list(dict.fromkeys(names))
    for name in found:
        for called in npm.called_by(scripts[name], scripts):
            if called not in found and not names_a_build(called):
                found.append(called)
    return found


def builds(rule: Rule) -> bool:
    """Whether a rule makes files, by its target or its recipe."""
    if rule.target == "all" or not re.fullmatch(r"[\w-]+", rule.target):
        return True
    return names_a_build(rule.target) or _MAKES_A_FILE.search(rule.recipe) is not None
