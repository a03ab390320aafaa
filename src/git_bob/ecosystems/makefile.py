"""Reading the rules of a Makefile, without running `make`."""

import re
from dataclasses import dataclass

_RULE = (
    r"(?m)^(?P<target>{})\s*:(?!=)(?P<prerequisites>(?:\\\n|[^#\n])*).*"
    # Comments and empty lines do not end a recipe.
    r"(?P<recipe>(?:(?:\n(?:#.*)?)*\n\t.*)*)\n?"
)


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


def rule_for(target: str, makefile: str) -> Rule | None:
    """The first rule for a target."""
    rules = rules_in(makefile, re.escape(target))
    return rules[0] if rules else None


def with_values(text: str, makefile: str) -> str:
    """A text with the values of those variables that the Makefile sets in a plain line."""
    values = {"MAKE": "make"} | dict(re.findall(r"(?m)^(\w+)[ \t]*[:?]?=[ \t]*([^#\n]*)", makefile))
    return re.sub(r"\$[({](\w+)[)}]", lambda variable: values.get(variable[1], variable[0]), text)
