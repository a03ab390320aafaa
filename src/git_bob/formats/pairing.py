"""Telling which of the new paragraphs or cells continues which of the old ones."""

import difflib
import re
from collections.abc import Callable, Sequence

MAX_COMPARISONS = 40_000


def partners(old: Sequence[str], new: Sequence[str], fits: Callable[[int, int], bool]) -> dict[int, int]:
    """For each new index that has one, its old index. The order is kept, and `fits(old, new)` can forbid a pair."""
    found: dict[int, int] = {}
    for kind, olds, news in stretches(old, new):
        # As many as before, such as in a translation, where likeness says nothing.
        if kind == "equal" or (len(olds) == len(news) and all(map(fits, olds, news))):
            found.update(zip(news, olds, strict=True))
        elif len(olds) * len(news) > MAX_COMPARISONS:
            found.update((j, i) for i, j in zip(olds, news, strict=False) if fits(i, j))
        else:
            found.update(_likeliest({i: _words(old[i]) for i in olds}, {j: _words(new[j]) for j in news}, fits))
    return found


def stretches(old: Sequence[str], new: Sequence[str]) -> list[tuple[str, range, range]]:
    """difflib's opcodes. Equal ends are set aside first, so that a small change in a long text costs little."""
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[-1 - n] != new[-1 - n]), shortest - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    matcher = difflib.SequenceMatcher(None, old[head:old_end], new[head:new_end], autojunk=new_end - head > 1000)
    return [
        ("equal", range(head), range(head)),
        *((kind, range(head + a, head + b), range(head + c, head + d)) for kind, a, b, c, d in matcher.get_opcodes()),
        ("equal", range(old_end, len(old)), range(new_end, len(new))),
    ]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _likeliest(old: dict[int, set[str]], new: dict[int, set[str]], fits: Callable[[int, int], bool]) -> dict[int, int]:
    ranked = sorted((-len(old[i] & new[j]) / (len(old[i] | new[j]) or 1), i, j) for i in old for j in new if fits(i, j))
    found: dict[int, int] = {}
    for _, i, j in ranked:
        if all((i - other_i) * (j - other_j) > 0 for other_j, other_i in found.items()):
            found[j] = i
    return found
