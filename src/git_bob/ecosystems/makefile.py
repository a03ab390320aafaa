"""Reading the rules of a Makefile, without running `make`."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

MAKEFILES = ("Makefile.am", "Makefile.in", "GNUmakefile", "makefile", "Makefile")

_RULE = (
    r"(?m)^(?P<target>{})\s*:(?!=)(?P<prerequisites>(?:\\\n|[^#\n])*).*"
    # Comments and empty lines do not end a recipe.
    r"(?P<recipe>(?:(?:\n(?:#.*)?)*\n\t.*)*)\n?"
)
_MAKE_CALL = re.compile(r"(?:\bmake|\$[({]MAKE[)}])(?: -\w+)* ([\w-]+)")


@dataclass(frozen=True)
class Rule:
    """A rule, and its place in the text. `recipe` has a command on each line, without the signs `@` and `-`."""

    target: str
    prerequisites: list[str]
    recipe: str
    start: int
    end: int


def rules_in(makefile: str, targets: str) -> list[Rule]:
    """The rules whose target matches a regular expression."""
    rules = []
    for match in re.finditer(_RULE.format(targets), makefile):
        lines = [line for line in match["recipe"].split("\n") if line.startswith("\t")]
        recipe = "\n".join(line.lstrip("\t@-") for line in lines)
        prerequisites = match["prerequisites"].replace("\\\n", " ").split()
        rules.append(Rule(match["target"], prerequisites, recipe, *match.span()))
    return rules


def assignments_in(makefile: str, variables: str) -> list[re.Match[str]]:
    """The statements that set or extend a variable whose `name` matches a regular expression."""
    return list(re.finditer(rf"(?m)^(?P<name>{variables})[ \t]*[:?+]?=(?:\\\r?\n|.)*", makefile))


def targets_in(command: str) -> list[str]:
    """The targets that a command asks `make` for."""
    return _MAKE_CALL.findall(command)


def rules_from(targets: Iterable[str], makefile: str, stop_at: Callable[[Rule], bool] = lambda _: False) -> list[Rule]:
    """The rules for some targets, those that they need or call, and so on, up to those that `stop_at` accepts."""
    waiting: dict[str, list[Rule]] = {}
    for rule in rules_in(makefile, r"[^\s:=#]+"):
        waiting.setdefault(rule.target, []).append(rule)
    found = [rule for target in targets for rule in waiting.pop(target, [])]
    for rule in found:
        for target in (*rule.prerequisites, *targets_in(rule.recipe)):
            rules = waiting.pop(target, [])
            if not any(map(stop_at, rules)):
                found += rules
    return found


def with_values(text: str, makefile: str) -> str:
    """A text with the values of those variables that the Makefile sets in a plain line."""
    values = {"MAKE": "make"} | dict(re.findall(r"(?m)^(\w+)[ \t]*[:?]?=[ \t]*([^#\n]*)", makefile))
    return re.sub(r"\$[({](\w+)[)}]", lambda variable: values.get(variable[1], variable[0]), text)
