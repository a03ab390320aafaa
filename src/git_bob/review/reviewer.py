"""One review from start to end: what to read, reading it, checking the findings, and what to remember."""

import re
from dataclasses import dataclass, field, replace

from git_bob.agent.meter import Meter
from git_bob.briefing.briefing import Briefing
from git_bob.core.chat import Model
from git_bob.core.errors import BobError
from git_bob.core.markdown import code
from git_bob.core.review import Coverage, Review
from git_bob.git.diffs import FileDiff, file_diffs
from git_bob.publish.sanitise import safe_line
from git_bob.review import scope
from git_bob.review.checking import FindingChecker
from git_bob.review.memory import Earlier, Memory, digest, to_remember
from git_bob.review.reading import Reader, Reading
from git_bob.tools.toolbox import Toolbox
from git_bob.workbench import Workbench
from git_bob.workspace.readable import readable_pair

# Words after `review` that do not steer it to a subject.
_FILLERS = {"all", "please", "this", "it", "again", "the", "pr", "pull", "request", "changes", "thanks"}
_AFRESH = re.compile(r"(?i)all\W*?(\n|$|[,:;.])")


@dataclass(frozen=True)
class _Unseen:
    """The diffs that no review has read. `since` is the commit of the review that has read the rest."""

    diffs: list[FileDiff]
    memory: Memory
    since: str = ""
    partly_read: dict[str, int] = field(default_factory=dict)


class Reviewer:
    """Reviews the commit of a workbench."""

    def __init__(self, model: Model, meter: Meter, bench: Workbench, toolbox: Toolbox, briefing: Briefing) -> None:
        self._model = model
        self._meter = meter
        self._bench = bench
        self._toolbox = toolbox
        self._briefing = briefing

    def review(self, base: str, words: str) -> Review:
        """Review the change since `base`. `words` came after the command. Interrupts are held from the reading on."""
        is_steered = not _FILLERS.issuperset(re.findall(r"\w+", words.lower()))
        memory = Memory() if _AFRESH.match(words) else Memory.of(self._briefing.discussion)
        whole = self._diffs(base)
        unseen = self._unseen(memory, base, whole)
        if unseen.since and not unseen.diffs:
            if not is_steered:
                return Review(Coverage(memory.commit, memory.base, memory.commit), nothing_new=True)
            unseen = replace(unseen, diffs=whole, since="")

        diffs, skipped = scope.in_scope(self._bench.repository, unseen.diffs)
        coverage = Coverage(self._bench.commit, base, unseen.since, skipped=skipped, partly_read=unseen.partly_read)
        self._meter.budget.interrupts.hold()
        reading = Reading(coverage)
        if diffs:
            reader = Reader(self._briefing, coverage, whole, unseen.memory.findings)
            reading = reader.read(self._model, self._meter, self._toolbox, scope.parts(diffs, unseen.partly_read))
        if reading.halted and not (reading.findings or reading.coverage.reviewed):
            raise BobError(reading.halted)

        checker = FindingChecker(self._model, self._meter, self._toolbox, self._briefing)
        review = checker.check(reading, diffs)
        fixed = checker.fixed(unseen.memory.findings, reading.called_fixed, may_run=not review.halted)
        return _with_memory(review, unseen.memory, fixed, is_steered)

    def _diffs(self, old: str) -> list[FileDiff]:
        store = self._bench.repository.store
        return file_diffs(store, *readable_pair(store, old, self._bench.commit))

    def _unseen(self, memory: Memory, base: str, whole: list[FileDiff]) -> _Unseen:
        """Find what has changed since the last review, and what that one left unread."""
        if not memory.commit:
            return _Unseen(whole, memory)
        seen = memory.seen_tree(self._bench.repository.store, base)
        if seen is None:
            self._bench.notes.add("The branch was rewritten since the last review, so all of it was read again.")
            return _Unseen(whole, memory)
        newer = self._diffs(seen)
        diffs = [diff for diff in whole if digest(diff.path) in memory.unread]
        diffs += [diff for diff in newer if digest(diff.path) not in memory.unread]
        changed = {diff.path for diff in newer}
        partly_read = {path: pieces for path, pieces in memory.partly_read.items() if path not in changed}
        return _Unseen(diffs, memory.after_renames(newer), memory.commit, partly_read)


def _with_memory(review: Review, memory: Memory, fixed: list[tuple[Earlier, str]], is_steered: bool) -> Review:
    """Add what has become of earlier findings, and what the next review must know."""
    fixed_findings = [earlier for earlier, _ in fixed]
    still_open = [earlier for earlier in memory.findings if earlier not in fixed_findings and not earlier.resolved]
    return replace(
        review,
        findings=[replace(finding, marker_facts=Earlier.of(finding).facts()) for finding in review.findings],
        fixed={f"{code(earlier.path)}: {safe_line(earlier.said)}": how for earlier, how in fixed},
        still_open=len(still_open),
        marker_facts=to_remember(review, memory, fixed_findings, is_steered),
    )
