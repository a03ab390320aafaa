"""Telling which of the new paragraphs or cells continues which of the old ones."""

import difflib
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

MAX_COMPARISONS = 40_000

# Whether the item at an old index may become the item at a new index.
CanPair = Callable[[int, int], bool]


class Opcode(NamedTuple):
    """One step of a diff: difflib's tag, and the indexes that it covers on each side."""

    tag: str
    old: range
    new: range


def _always(old_index: int, new_index: int) -> bool:
    return True


def find_origins(old: Sequence[str], new: Sequence[str], can_pair: CanPair = _always) -> dict[int, int]:
    """For each new index that continues an old item, the old index. Pairs never cross."""
    origins: dict[int, int] = {}
    for tag, old_range, new_range in opcodes(old, new):
        # As many as before are paired in order: in a translation, likeness says nothing.
        pairs_in_order = tag == "equal" or (
            len(old_range) == len(new_range) and all(map(can_pair, old_range, new_range))
        )
        if pairs_in_order:
            origins.update(zip(new_range, old_range, strict=True))
        elif len(old_range) * len(new_range) > MAX_COMPARISONS:
            for old_index, new_index in zip(old_range, new_range, strict=False):
                if can_pair(old_index, new_index):
                    origins[new_index] = old_index
        else:
            origins.update(_pair_by_similarity(_words(old, old_range), _words(new, new_range), can_pair))
    return origins


def opcodes(old: Sequence[str], new: Sequence[str]) -> list[Opcode]:
    """The diff of two sequences. Its first and last steps are the equal ends, which may be empty.

    Those are set aside before difflib runs, so that a small change in a long text costs little.
    """
    shortest = min(len(old), len(new))
    head = 0
    while head < shortest and old[head] == new[head]:
        head += 1
    tail = 0
    while tail < shortest - head and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    old_end = len(old) - tail
    new_end = len(new) - tail

    matcher = difflib.SequenceMatcher(None, old[head:old_end], new[head:new_end], autojunk=new_end - head > 1000)
    steps = [Opcode("equal", range(head), range(head))]
    for tag, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        steps.append(Opcode(tag, range(head + old_start, head + old_stop), range(head + new_start, head + new_stop)))
    steps.append(Opcode("equal", range(old_end, len(old)), range(new_end, len(new))))
    return steps


def _words(texts: Sequence[str], indexes: range) -> dict[int, set[str]]:
    return {index: set(re.findall(r"\w+", texts[index].lower())) for index in indexes}


def _pair_by_similarity(old: dict[int, set[str]], new: dict[int, set[str]], can_pair: CanPair) -> dict[int, int]:
    """Pair the items that share the most words first, and pass over a pair that would cross an earlier one."""
    candidates = []
    for old_index, old_words in old.items():
        for new_index, new_words in new.items():
            if can_pair(old_index, new_index):
                similarity = len(old_words & new_words) / max(len(old_words | new_words), 1)
                candidates.append((-similarity, old_index, new_index))

    origins: dict[int, int] = {}
    for _, old_index, new_index in sorted(candidates):
        if _keeps_order(origins, old_index, new_index):
            origins[new_index] = old_index
    return origins


def _keeps_order(origins: dict[int, int], old_index: int, new_index: int) -> bool:
    """Whether a pair lies before or after each other pair on both sides."""
    for other_new, other_old in origins.items():
        is_before = old_index < other_old and new_index < other_new
        is_after = old_index > other_old and new_index > other_new
        if not (is_before or is_after):
            return False
    return True
