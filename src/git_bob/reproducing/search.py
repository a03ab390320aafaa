"""Bisecting a line of commits, some of which cannot be tested."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

# Whether the commit at an index behaves as the newest one does, or None if it cannot be tested.
Probe = Callable[[int], bool | None]


@dataclass(frozen=True)
class Boundary:
    """`same` is the oldest commit that is known to behave as the newest, and `other` the next that is known not to."""

    same: int
    other: int | None
    is_complete: bool

    @property
    def is_exact(self) -> bool:
        """Whether one commit makes the difference."""
        return self.other == self.same + 1


def find_boundary(length: int, probe: Probe, may_go_on: Callable[[], bool]) -> Boundary:
    """Search commits from the newest, at index 0, back in time."""
    known: dict[int, bool | None] = {0: True}
    while True:
        other = min((index for index, state in known.items() if state is False), default=None)
        same = max(index for index, state in known.items() if state and (other is None or index < other))
        if other is None:
            index = _further_back(known, same, length)
        else:
            index = _nearest_the_middle(known, same, other)
        if index is None:
            return Boundary(same, other, is_complete=True)
        if not may_go_on():
            return Boundary(same, other, is_complete=False)
        known[index] = probe(index)


def _further_back(known: dict[int, bool | None], same: int, length: int) -> int | None:
    """Double the distance up to the first commit. Then look where the test begins to run, as the bug may be young."""
    oldest = max(known)
    if oldest < length - 1:
        return min(max(2 * oldest, 1), length - 1)
    untestable = min((index for index in known if index > same), default=same)
    return _nearest_the_middle(known, same, untestable)


def _nearest_the_middle(known: dict[int, bool | None], first: int, last: int) -> int | None:
    """Choose the middle of the widest stretch that was not tried, which also steps over a run of broken commits."""
    tried = sorted(index for index in known if first <= index <= last)
    gaps = [(start, end) for start, end in pairwise(tried) if end - start > 1]
    if not gaps:
        return None
    # The change lies beside a commit that can be tested, so those stretches come first.
    at_an_end = [(start, end) for start, end in gaps if start == first or end == last]
    start, end = max(at_an_end or gaps, key=lambda gap: gap[1] - gap[0])
    return (start + end) // 2
