"""Changing a paragraph's text so that only the runs of the changed words are touched."""

import copy
import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, groupby

from git_bob.core.errors import ToolError
from git_bob.core.text import one_line
from git_bob.formats.ooxml.outline import Element, Paragraph, Piece, append, format_of, name_of
from git_bob.formats.ooxml.spans import Marks, parse, text_of
from git_bob.formats.pairing import opcodes

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[^\W\d\u2e80-\U0010ffff]+|\d+|.", re.DOTALL)
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


@dataclass(frozen=True)
class _Letter:
    """One character of the old text, and the marks that it was shown with."""

    piece: Piece
    offset: int
    shown: Marks


def rewrite(paragraph: Paragraph, shown: str, wanted: str) -> None:
    """Turn a paragraph that was shown as one line of Markdown into another."""
    if shown == wanted:
        return
    old, new = parse(shown), parse(wanted)
    if text_of(old) != paragraph.text:
        raise ToolError("This paragraph holds characters that cannot be edited as text. Use code on it.")
    if any(span.image and span.text not in paragraph.text for span in new):
        raise ToolError("An image cannot be changed or put inside a paragraph. Give a new one a line of its own.")
    if not paragraph.pieces:
        append(paragraph.runs, paragraph.element, new)
        return
    marks = iter([span.marks for span in old for _ in span.text])
    letters = [_Letter(piece, n, next(marks)) for piece in paragraph.pieces for n in range(len(piece.span.text))]
    _Change(paragraph, letters, text_of(new), [span.marks for span in new for _ in span.text]).apply()


def _kept(old: str, new: str) -> dict[int, int]:
    """For each old position in a word that stays, its new position."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    starts, new_starts = [0, *accumulate(map(len, before))], [0, *accumulate(map(len, after))]
    kept: dict[int, int] = {}
    for kind, a, b in opcodes(before, after):
        if kind == "equal":
            places = range(starts[a.start], starts[a.stop]), range(new_starts[b.start], new_starts[b.stop])
            kept.update(zip(*places, strict=True))
    return kept


class _Change:
    """Runs that are touched are split into single letters, changed letter by letter, and joined again."""

    def __init__(self, paragraph: Paragraph, letters: list[_Letter], text: str, marks: list[Marks]) -> None:
        self.paragraph, self.runs, self.letters = paragraph, paragraph.runs, letters
        self.old, self.new, self.marks = paragraph.text, text, marks
        self.formats = {piece.run: format_of(piece.run) for piece in paragraph.pieces}
        self.weights = Counter(self.formats[letter.piece.run] for letter in letters)
        self.singles: dict[Element, list[Element]] = {}
        self.origins: dict[Element, Element] = {}

    def apply(self) -> None:
        """Make the change."""
        kept = self._aligned(range(len(self.old)), range(len(self.new)))
        last = (-1, -1)
        for i, j in [*sorted(kept.items()), (len(self.old), len(self.new))]:
            self._replace(range(last[0] + 1, i), range(last[1] + 1, j))
            last = (i, j)
        for i, j in kept.items():
            if changes := self.letters[i].shown.changes_to(self.marks[j]):
                self._remark(self.letters[i], changes)
        self.runs.tidy(self.paragraph.element)
        self._join()

    def _aligned(self, olds: range, news: range) -> dict[int, int]:
        """As `_kept`, but whatever is fixed must be found again, whole."""
        found = _kept(self.old[olds.start : olds.stop], self.new[news.start : news.stop])
        kept = {olds.start + i: news.start + j for i, j in found.items()}
        for fixed, group in groupby(olds, key=lambda i: self.letters[i].piece.fixed):
            places = list(group)
            first, stop = places[0], places[-1] + 1
            if not fixed or all(i in kept and kept[i] - i == kept[first] - first for i in places):
                continue
            label = self.old[first:stop]
            pattern = re.compile(r"(?<!\d)" * label[0].isdigit() + re.escape(label) + r"(?!\d)" * label[-1].isdigit())
            if not (match := pattern.search(self.new, news.start, news.stop)):
                raise _refusal(label, fixed.what)
            left = self._aligned(range(olds.start, first), range(news.start, match.start()))
            right = self._aligned(range(stop, olds.stop), range(match.end(), news.stop))
            return left | dict(zip(places, range(*match.span()), strict=True)) | right
        return kept

    def _replace(self, olds: range, news: range) -> None:
        gone = [self._single(self.letters[i].piece.node, self.letters[i].offset) for i in olds]
        anchor = gone[0] if gone else self._before(olds.start) if news else None
        for (marks, _), group in groupby(news, key=lambda j: (self.marks[j], self.new[j] == "\n" and j + 1)):
            model = self._model(olds, marks)
            run = self.runs.new("".join(self.new[j] for j in group), model.piece.run if model else None)
            if anchor is None:
                self.paragraph.element.insert(0, run)
            else:
                anchor.addnext(run)
            changes = (model.shown if model else Marks()).changes_to(marks)
            # A link is a matter of where the run lies, so it is set even if the model has the same.
            self.runs.mark(run, {"link": model.piece.span.marks.link if model else ""} | changes)
            self.origins[run], anchor = model.piece.run if model else run, run
        for run in gone:
            run.getparent().remove(run)

    def _model(self, olds: range, marks: Marks) -> _Letter | None:
        """The letter whose format new text takes: one that it replaces, else a neighbour, else the most usual."""

        def usable(places: range) -> list[_Letter]:
            return [self.letters[i] for i in places if not (self.letters[i].piece.fixed or self.old[i].isspace())]

        def unseen_link(letter: _Letter) -> bool:
            return letter.piece.span.marks.link != letter.shown.link

        near = usable(range(olds.start))[-1:] + usable(range(olds.stop, len(self.old)))[:1]
        others = [[one for one in group if not unseen_link(one)] for group in (near, usable(range(len(self.old))))]
        groups = [usable(olds), *others]
        for group in [*([letter for letter in group if letter.shown == marks] for group in groups), *groups]:
            if group:
                return max(group, key=lambda letter: self.weights[self.formats[letter.piece.run]])
        return None

    def _before(self, place: int) -> Element | None:
        """The element after which text goes that is inserted at a place."""
        if place == 0:
            first = self.letters[0].piece
            if first.fixed:
                return self.paragraph.element.find("{*}pPr")
            run = self._single(first.node, 0)
            return (run if run.getparent() is self.paragraph.element else run.getparent()).getprevious()
        letter = self.letters[place - 1]
        if not (fixed := letter.piece.fixed):
            return self._single(letter.piece.node, letter.offset)
        if fixed.end is None or self.paragraph.element not in fixed.end.iterancestors():
            raise _refusal(self.old, fixed.what)
        return self._single(fixed.end, -1)

    def _remark(self, letter: _Letter, changes: dict[str, object]) -> None:
        piece = letter.piece
        if name_of(piece.node) == "t" and not (piece.fixed and "link" in changes):
            self.runs.mark(self._single(piece.node, letter.offset), changes)

    def _single(self, node: Element, offset: int) -> Element:
        """The run that holds one letter and nothing else, or the node itself if it is in no run."""
        if node not in self.singles:
            if name_of(node.getparent()) != "r":
                return node
            self._split(node.getparent())
        return self.singles[node][offset if name_of(node) == "t" else 0]

    def _split(self, run: Element) -> None:
        nodes = [child for child in run if name_of(child) != "rPr"]
        for node in nodes:
            run.remove(node)
        for node in nodes:
            self.singles[node] = []
            for letter in (node.text or "") if name_of(node) == "t" else [None]:
                single = copy.deepcopy(run)
                single.append(node if letter is None else _text_like(node, letter))
                run.addprevious(single)
                self.singles[node].append(single)
                self.origins[single] = run
        run.getparent().remove(run)

    def _join(self) -> None:
        for run in list(self.paragraph.element.iter("{*}r")):
            before = run.getprevious()
            is_kin = run in self.origins and self.origins.get(before) is self.origins[run]
            if is_kin and name_of(before) == "r" and format_of(before) == format_of(run):
                for node in [child for child in run if name_of(child) != "rPr"]:
                    if name_of(node) == "t" and name_of(before[-1]) == "t":
                        before.replace(before[-1], _text_like(node, before[-1].text + node.text))
                    else:
                        before.append(node)
                run.getparent().remove(run)


def _text_like(node: Element, text: str) -> Element:
    made = node.makeelement(node.tag)
    made.text = text
    # Word drops white space at the ends unless told otherwise. PowerPoint keeps it, and forbids the attribute.
    if text != text.strip() and "wordprocessingml" in node.tag:
        made.set(_SPACE, "preserve")
    return made


def _refusal(label: str, what: str) -> ToolError:
    return ToolError(
        f"Nothing was changed: `{one_line(label, 80)}` is {what}, which this edit would damage. Keep it as it is, "
        "in the same paragraph and order, and change the text around it."
    )
