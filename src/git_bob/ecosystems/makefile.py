"""Reading the rules of a Makefile, without running `make`."""

import re
from dataclasses import dataclass

_RULE = r"(?m)^(?P<target>{})\s*:(?!=)(?P<prerequisites>[^#\n]*).*(?P<recipe>(?:\n\t.*)*)\n?"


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
        lines = match["recipe"].removeprefix("\n").split("\n")
        recipe = "\n".join(line.lstrip("\t@-") for line in lines)
        rules.append(Rule(match["target"], match["prerequisites"].split(), recipe, *match.span()))
    return rules


def rule_for(target: str, makefile: str) -> Rule | None:
    """The first rule for a target."""
    rules = rules_in(makefile, re.escape(target))
    return rules[0] if rules else None
