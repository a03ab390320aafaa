"""`git-bob rehearse`: how the bot would have done on this repository's past fixes."""

import argparse
from dataclasses import asdict
from itertools import islice
from typing import Any

from git_bob.checks.verdict import Verdict
from git_bob.cli.checkout import this_checkout
from git_bob.cli.past_fixes import PastFix, past_fixes
from git_bob.cli.replay import SHOWN_BY_TESTS, Contender, Replay, Trial, replay
from git_bob.core.errors import BobError
from git_bob.core.log import inert, log
from git_bob.core.redact import redact
from git_bob.core.terminal import print_json
from git_bob.core.text import count, duration, one_line
from git_bob.models import choice
from git_bob.workspace.rules import working_rules


def run(arguments: argparse.Namespace) -> int:
    """Replay the last fixes, and print what came of each. After Ctrl-C, print what there is."""
    checkout = this_checkout()
    rules = working_rules(checkout)
    fixes = list(islice(past_fixes(checkout), arguments.last))
    if not fixes:
        raise BobError(
            "No commit of this branch changed source and tests together. Tests are known by their names and folders. "
            "If the clone is shallow, run `git fetch --unshallow` first."
        )
    if arguments.model:
        # So that a missing key is reported before minutes of set-up.
        choice.connect(rules.settings, arguments.model)
    total = arguments.cost or rules.settings.limits.cost

    replays: list[Replay] = []
    stopped = ""
    try:
        for number, fix in enumerate(fixes, start=1):
            left = total - _dollars(_trials(replays))
            if left <= 0:
                stopped = f"Stopped at the total cost of ${total:.2f}. `--cost` raises it."
                break
            log.info("Replaying %d of %d: %s", number, len(fixes), _name(fix))
            replays.append(replay(checkout, rules, fix, Contender(arguments.model, left) if arguments.model else None))
            if not arguments.json:
                _print(_lines(replays[-1]))
    except KeyboardInterrupt:
        stopped = "Stopped by Ctrl-C."

    if arguments.json:
        print_json(_as_json(replays, stopped))
    else:
        _print(["", *_summary(replays, arguments.model), stopped])
    return 130 if "Ctrl-C" in stopped else 0


def _trials(replays: list[Replay]) -> list[Trial]:
    return [item.trial for item in replays if item.trial]


def _having(replays: list[Replay], *verdicts: Verdict) -> int:
    return sum(item.verdict in verdicts for item in replays)


def _name(fix: PastFix) -> str:
    return f"{fix.commit[:8]} {one_line(fix.subject, 70)}"


def _dollars(trials: list[Trial]) -> float:
    return sum(trial.cost or 0 for trial in trials)


def _price(trials: list[Trial]) -> str:
    if any(trial.cost is None for trial in trials):
        return "an unknown price"
    dollars = f"${_dollars(trials):.2f}"
    if any(trial.cost_is_estimate for trial in trials):
        return f"an estimated {dollars}"
    return dollars


def _lines(item: Replay) -> list[str]:
    lines = [f"{item.verdict:<10}  {_name(item.fix)} ({duration(item.seconds)})"]
    if item.cause:
        lines.append(f"{'':<10}  {one_line(item.cause, 600)}")
    if item.packages_before:
        day = item.packages_before.date()
        lines.append(f"{'':<10}  That is with the packages of {day}, after a miss with today's.")
    if item.trial:
        ending = "Solved" if item.trial.solved else "Not solved"
        spent = f"{_price([item.trial])} in {duration(item.trial.seconds)}"
        lines.append(f"{'':<10}  {ending} by the model, for {spent}. {item.trial.cause}")
    return lines


def _summary(replays: list[Replay], model: str) -> list[str]:
    lines = [f"Proven: {_having(replays, Verdict.PROVEN)} of {count(len(replays), 'commit')}."]
    if _having(replays, Verdict.TESTED):
        lines.append(f"New tests pass, which is right for a feature: {_having(replays, Verdict.TESTED)}.")
    if model:
        trials = _trials(replays)
        solved = sum(trial.solved for trial in trials)
        spent = f"{_price(trials)} in {duration(sum(trial.seconds for trial in trials))}"
        judged = _having(replays, *SHOWN_BY_TESTS)
        lines.append(f"{model} solved {solved} of the {judged} that tests can judge, for {spent}.")
    return lines


def _as_json(replays: list[Replay], stopped: str) -> dict[str, Any]:
    commits = []
    for item in replays:
        entry = {"commit": item.fix.commit, "subject": item.fix.subject, "verdict": item.verdict, "cause": item.cause}
        if item.packages_before:
            entry["packages_before"] = item.packages_before.isoformat()
        commits.append(entry | {"seconds": item.seconds, "model": asdict(item.trial) if item.trial else None})
    trials = _trials(replays)
    return {
        "commits": commits,
        "proven": _having(replays, Verdict.PROVEN),
        "solved": sum(trial.solved for trial in trials),
        "cost": _dollars(trials),
        "stopped": stopped,
    }


def _print(lines: list[str]) -> None:
    print(inert(redact("\n".join(line.rstrip() for line in lines).rstrip())), flush=True)
