"""Over random diffs: no anchor is ever refused, and each suggestion changes exactly the quoted lines."""

import os
import random
import re

import pytest

from support.model import call, finish

PATHS = ["a.py", "sp ace.py", "größe/日本.py", 'quo"te.py', "tab\t.py", "-dash.py", "a b/c b/d.py", "[x]*.py", "b/a.py"]
REPEATED = [
    "",
    "}",
    "return None",
    "-- sql",
    "++ x",
    "@@ -1 +1 @@",
    "diff --git a/x b/x",
    "```",
    "a\x0cb",
    "\\ No newline",
]


def random_line(chance):
    text = chance.choice(REPEATED) if chance.random() < 0.4 else f"v{chance.randrange(10**6)} = 'é'"
    return chance.choice(("", "    ", "        ", "\t")) * bool(text) + text


def mutated(chance, lines):
    lines = list(lines)
    for _ in range(chance.randint(1, 4)):
        at = chance.randint(0, len(lines))
        lines[at : at + chance.randint(0, 3)] = [random_line(chance) for _ in range(chance.randint(0, 3))]
    return lines


def random_change(chance):
    """The files before and after, and for each path under review its old and new lines."""
    before, after, sides = {}, {}, {}
    for path in PATHS:
        end, final = chance.choice(("\n", "\r\n")), chance.random() < 0.7
        old = [*(random_line(chance) for _ in range(chance.randint(15, 50))), "last"]
        new = [*mutated(chance, old[:-1]), chance.choice(("last", "changed last"))]
        fate = chance.choice(("changed", "changed", "renamed", "added", "deleted"))
        target = f"moved/{path}" if fate == "renamed" else path
        if fate != "added":
            before[path], after[path] = end.join(old) + end * final, None
        if fate != "deleted":
            after[target] = end.join(new) + end * chance.choice((final, final, not final))
        sides[target] = (old if fate != "added" else [], new if fate != "deleted" else [])
    return before, after, sides


@pytest.mark.parametrize("seed", range(6))
def test_random_diffs(repo, seed):
    chance = random.Random(seed)
    before, after, sides = random_change(chance)
    repo.commit(before | {".git-bob.yml": "review: {max_findings: 200}"})
    pull = repo.pull_request(after)
    asked, steps = {}, []
    for number in range(150):
        path = chance.choice(list(sides))
        lines = chance.choice([side for side in sides[path] if side])
        start = chance.randrange(len(lines))
        quoted = lines[start : start + chance.randint(1, 3)]
        if not (quoted[0].strip() and quoted[-1].strip()):
            continue
        # As models do it: with the indentation, or without what all the lines share.
        shared = os.path.commonprefix([re.match(r"\s*", line)[0] for line in quoted if line])  # noqa: RUF071
        bare = [line.removeprefix(shared) for line in quoted] if chance.random() < 0.5 else quoted
        asked[number] = [line.strip() for line in quoted]
        fields = {
            "quote": "\n".join(bare),
            "suggestion": "\n".join(f"{line} # {number}" if line else "" for line in bare),
        }
        steps.append(call("report_finding", path=path, severity="low", comment=f"N{number}.", line=start + 1, **fields))

    run = repo.comment("git-bob review", sum(steps[1:], steps[0]), finish(), finish(), on=pull)
    assert sum(request.method == "POST" and request.path.endswith("/reviews") for request in run.api) == 1
    assert len(repo.github.review_comments) > 25
    suggestions = 0
    for comment in repo.github.review_comments:
        number = int(re.search(r"> N(\d+)\.", comment["body"])[1])
        side = sides[comment["path"]][comment["side"] == "RIGHT"]
        lines = side[comment.get("start_line", comment["line"]) - 1 : comment["line"]]
        assert [line.strip() for line in lines] == asked[number]
        if suggestion := re.search(r"(?s)\n(`{3,})suggestion\n(.*)\n\1\n", comment["body"]):
            suggestions += 1
            assert comment["side"] == "RIGHT"
            assert suggestion[2].split("\n") == [f"{line} # {number}" if line else "" for line in lines]
    assert suggestions > 10
