"""Choosing among attempts, by their tests. No model has a say."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from itertools import combinations

from git_bob.checks.evidence import Finding
from git_bob.checks.rivals import Miss, demands
from git_bob.checks.rules import Kind
from git_bob.checks.source.roles import looks_like_a_test
from git_bob.checks.stoppages import apart_from_stoppages, stoppages
from git_bob.checks.verdict import BEST_FIRST, Verdict
from git_bob.publish.proposal import Proposal
from git_bob.publish.race import Disagreement, Entry, Race


@dataclass
class Attempt:
    """What one attempt made. `misses` holds, for each rival whose tests were tried on it, those that do not pass.

    `unfinished_verdict` is what the checks say of work that was stopped. It only ranks, and is never published.
    """

    number: int
    model: str
    proposal: Proposal
    source_lines: int = 0
    lines: int = 0
    cost: float | None = None
    misses: dict[int, list[Miss]] = field(default_factory=dict)
    unfinished_verdict: Verdict = Verdict.UNVERIFIED
    # Its tests that ask for a name which no rival has.
    private_tests: list[Finding] = field(default_factory=list)

    @property
    def is_ready(self) -> bool:
        """Whether it is a finished change that does not fail its checks."""
        return bool(self.proposal.snapshot.changes) and not self.proposal.draft

    @property
    def votes(self) -> bool:
        """Whether it has tests that failed on the base, and that a rival could pass."""
        return any(test not in self.private_tests for test in demands(self.proposal.evidence))

    def satisfies(self, author: "Attempt") -> bool:
        """Whether it passes all of an attempt's tests that failed on the base."""
        if not author.votes or not self.is_ready:
            return False
        if author is self:
            return True
        return author.number in self.misses and not self.unmet_demands(author)

    def unmet_demands(self, author: "Attempt") -> list[Miss]:
        """Those of a rival's tests that it does not pass, and that the base does not pass either."""
        missed = self.misses.get(author.number, [])
        return [miss for miss in missed if not miss.is_guard and miss.finding not in author.private_tests]

    def broken_guards(self, author: "Attempt") -> list[Miss]:
        """Those of a rival's new tests that it fails, and that the base passes."""
        missed = self.misses.get(author.number, [])
        return [miss for miss in missed if miss.is_guard and miss.is_about_behaviour]


class _Tier(IntEnum):
    """How far an attempt has got, from best to worst. Other things count only within a tier."""

    READY = auto()
    UNFINISHED_WITH_PROOF = auto()
    FAILS_ITS_CHECKS = auto()
    UNFINISHED = auto()
    NO_CHANGE = auto()


def choose(attempts: Sequence[Attempt], lost: Sequence[Entry] = ()) -> Race:
    """Find the best attempt, and what a reader should know about the others. `lost` are those with nothing to show."""
    for attempt in attempts:
        attempt.private_tests = _private_tests(attempt, attempts)
    winner = min(attempts, key=lambda attempt: _rank(attempt, attempts))
    entries = [*lost, *(_entry(attempt, attempts) for attempt in attempts)]
    contradictions = _contradictions(winner, attempts)
    unmet = []
    for rival in attempts:
        is_named = any(found.author == rival.number and found.other == winner.number for found in contradictions)
        if not is_named:
            unmet += _against(winner, rival)[:1]
    return Race(tuple(sorted(entries, key=lambda entry: entry.number)), winner.number, contradictions, tuple(unmet))


def _private_tests(author: Attempt, attempts: Sequence[Attempt]) -> list[Finding]:
    """The tests that no rival could even try. They would give a vote to whoever tests a helper of their own."""
    tried = [rival.misses[author.number] for rival in attempts if author.number in rival.misses]
    private = demands(author.proposal.evidence) if tried else []
    for missed in tried:
        untried = [miss.finding for miss in missed if not miss.is_about_behaviour]
        private = [test for test in private if test in untried]
    return private


def _rank(attempt: Attempt, attempts: Sequence[Attempt]) -> tuple[float, ...]:
    """The smaller, the better."""
    proposal = attempt.proposal
    if attempt.is_ready:
        untested = _untested_hunks(attempt)
        return (
            _Tier.READY,
            bool(_what_it_breaks(attempt, attempts)),
            -sum(attempt.satisfies(author) for author in attempts),
            math.inf if untested is None else untested,
            BEST_FIRST.index(proposal.verdict),
            attempt.source_lines,
            attempt.lines,
        )
    if attempt.unfinished_verdict in (Verdict.PROVEN, Verdict.TESTED):
        return (_Tier.UNFINISHED_WITH_PROOF, BEST_FIRST.index(attempt.unfinished_verdict), attempt.lines)
    if proposal.snapshot.changes and proposal.finished:
        broken = proposal.evidence.of(Kind.BROKEN)
        failing = proposal.evidence.of(Kind.NEW_FAILING)
        return (_Tier.FAILS_ITS_CHECKS, len(broken), len(failing), attempt.lines)
    if proposal.snapshot.changes:
        old_files = [change.path for change in proposal.snapshot.changes if not change.added]
        changed = [change.path for change in proposal.snapshot.changes]
        return (_Tier.UNFINISHED, -progress(changed, old_files), -attempt.lines)
    return (_Tier.NO_CHANGE, not proposal.question, bool(proposal.halted))


def progress(changed: Collection[str], old_files: Collection[str]) -> int:
    """How far unfinished work has got: 2 points for a change to existing source, and 1 for a test."""
    has_fix = any(not looks_like_a_test(path) for path in old_files)
    has_test = any(map(looks_like_a_test, changed))
    return (2 if has_fix else 0) + (1 if has_test else 0)


def _untested_hunks(attempt: Attempt) -> int | None:
    """Without a proof no hunk was tried, and none is known to be tested."""
    if attempt.proposal.verdict is not Verdict.PROVEN:
        return None
    hunks = attempt.proposal.evidence.hunks
    return len(hunks.untested) + hunks.untried


def _what_it_breaks(attempt: Attempt, attempts: Sequence[Attempt]) -> str:
    """Name a test that passed on the base, and that an attempt needlessly fails or has silenced.

    A rival's new test counts only if that rival also does all that this attempt asks for. Else one that pins the very
    bug would throw out every fix.
    """
    for rival in attempts:
        broken = attempt.broken_guards(rival)
        does_as_much = rival.satisfies(attempt) if attempt.votes else rival.satisfies(rival)
        if broken and does_as_much:
            return f"breaks `{broken[0].finding.name}` of attempt {rival.number}"
    dropped = attempt.proposal.evidence.of(Kind.DROPPED)
    return f"drops `{dropped[0].name}`" if dropped else ""


def _against(attempt: Attempt, author: Attempt) -> list[Disagreement]:
    """The tests of a rival that expect another behaviour than an attempt's."""
    missed = attempt.unmet_demands(author) + attempt.broken_guards(author)
    return [Disagreement(author.number, attempt.number, miss) for miss in missed if miss.is_about_behaviour]


def _contradictions(winner: Attempt, attempts: Sequence[Attempt]) -> tuple[Disagreement, ...]:
    """Two attempts that each fail a test of the other, while no attempt passes the tests of both."""
    winner_first = sorted(attempts, key=lambda attempt: attempt is not winner)
    for first, second in combinations(winner_first, 2):
        there = _against(second, first)
        back = _against(first, second)
        if there and back and not any(_reconciles(third, first, second) for third in attempts):
            return (there[0], back[0])
    return ()


def _reconciles(attempt: Attempt, *rivals: Attempt) -> bool:
    return all(attempt.misses.get(rival.number) == [] for rival in rivals)


def _entry(attempt: Attempt, attempts: Sequence[Attempt]) -> Entry:
    satisfies = None
    if attempt.is_ready and all(_was_tried(author, attempt) for author in attempts):
        satisfies = tuple(author.number for author in attempts if attempt.satisfies(author))
    outcome = _outcome(attempt, attempts)
    return Entry(
        attempt.number, attempt.model, outcome, satisfies, _untested_hunks(attempt), attempt.lines, attempt.cost
    )


def _was_tried(author: Attempt, attempt: Attempt) -> bool:
    return author is attempt or not author.votes or author.number in attempt.misses


def _outcome(attempt: Attempt, attempts: Sequence[Attempt]) -> str:
    proposal = attempt.proposal
    if proposal.halted:
        return f"stopped: {proposal.halted.partition('. ')[0]}"
    if proposal.question:
        return f"asked: {proposal.question}"
    if not proposal.snapshot.changes:
        return "changed nothing"
    broken = [finding.name for finding in apart_from_stoppages(proposal.evidence, Kind.BROKEN)]
    broken += [stoppage.name for stoppage in stoppages(proposal.evidence)]
    if broken:
        return f"{proposal.verdict}: breaks `{broken[0]}`"
    breaks = _what_it_breaks(attempt, attempts)
    return f"{proposal.verdict}, but {breaks}" if breaks else proposal.verdict
