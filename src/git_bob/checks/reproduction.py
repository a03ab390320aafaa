"""Whether a command shows a fault that a change brings: the rules of a proof, with the two sides swapped."""

import re
from dataclasses import replace

from git_bob.checks import reruns
from git_bob.checks.failures import Failures
from git_bob.checks.inspection import reads_the_change
from git_bob.checks.results import COMMAND, Result, Run
from git_bob.checks.runs import Order, Runs
from git_bob.checks.source.split import Split
from git_bob.core.review import Reproduction
from git_bob.core.text import clip

_OWN_MISTAKE = re.compile(r'File "<(?:string|stdin)>", line \d+\n(?:.*\n){1,2}(?:Syntax|Indentation)Error')


def reproduce(runs: Runs, split: Split, command: str) -> Reproduction:
    """Run a command on the result, and on the base with the new tests laid over it."""
    orders = [Order(command, split.result.tree), Order(command, split.new_tests_on_base)]
    head, base = runs.get_all(orders)
    failures = Failures(split)
    found = Reproduction(bool(_failures(head)), bool(_failures(base)), clip(head.output, 3000))
    if not found.failed_on_head:
        return found
    if head.obstacle:
        return replace(found, doubt=f"could not run: {head.obstacle}")

    new = [failure for failure in _failures(head) if not base.result_of(failure.case).failed]
    if not new:
        lacking = [_lacking(failures, command, failure, base) for failure in _failures(head)]
        found = replace(found, lacking=next(filter(None, lacking), ""))
    if not new and not found.lacking:
        return found
    found = replace(found, failed_on_base=False)
    if reads_the_change(split, COMMAND, command):
        return replace(found, doubt="only reads the changed text")

    repeats = reruns.QUICK_REPEATS if max(head.seconds, base.seconds) <= reruns.QUICK_SECONDS else 1
    again = runs.get_all([replace(order, attempt=number + 1) for number in range(repeats) for order in orders])
    steady = all(map(_failures, again[0::2])) and all(_failed(run) == _failed(base) for run in again[1::2])
    return found if steady else replace(found, doubt="does not end in the same way each time")


def _failures(run: Run) -> list[Result]:
    return [result for result in (*run.results.values(), run.own) if result.failed]


def _failed(run: Run) -> set[str]:
    return {str(result.case) for result in _failures(run)}


def _lacking(failures: Failures, command: str, on_head: Result, base: Run) -> str:
    """The new name for want of which a test fails on the base, if it fails for a reason of its own on the head."""
    case = on_head.case
    if _OWN_MISTAKE.search(on_head.message) or failures.name_reported(case, command, on_head):
        return ""
    on_base = base.result_of(case)
    if on_base.message == on_head.message:
        return ""
    return failures.missing_name(case, command, on_base)
