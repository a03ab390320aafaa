"""Changing a paragraph's text so that only the runs of the changed words are touched."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, groupby

from git_bob.core.errors import ToolError
from git_bob.formats.ooxml.from_markdown import parse
from git_bob.formats.ooxml.outline import (
    Element,
    Fixed,
    Paragraph,
    Piece,
    append_spans,
    format_of,
    name_of,
    would_damage,
)
from git_bob.formats.ooxml.spans import PLAIN, Marks, Span, text_of
from git_bob.formats.ooxml.splitter import RunSplitter
from git_bob.formats.pairing import opcodes

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = r"[^\W\d\u2e80-\U0010ffff]+|\d+|."
# XML cannot hold these, so no text has them.
_OPENING = "\x02"
_CLOSING = "\x03"


@dataclass(frozen=True)
class _Character:
    """One character of the old text: its piece, its offset there, and the marks that it was shown with."""

    piece: Piece
    offset: int
    shown: Marks

    @property
    def has_hidden_link(self) -> bool:
        """Whether it is in a link that the shown text left out."""
        return self.piece.span.marks.link != self.shown.link


def rewrite(paragraph: Paragraph, shown: str, wanted: str) -> None:
    """Turn a paragraph that was shown as one line of Markdown into another."""
    if shown == wanted:
        return
    old = parse(shown)
    new = parse(wanted)
    if text_of(old) != paragraph.text:
        raise ToolError("This paragraph holds characters that cannot be edited as text. Use code on it.")
    if any(span.image and span.text not in paragraph.text for span in new):
        raise ToolError("An image cannot be changed or put inside a paragraph. Give a new one a line of its own.")
    if paragraph.pieces:
        _Rewrite(paragraph, old, new).apply()
    else:
        append_spans(paragraph.runs, paragraph.element, new)


def remove_fixed(paragraphs: list[Paragraph]) -> None:
    """Empty those paragraphs that hold something fixed, before they are removed. That is refused if it loses it."""
    for paragraph in paragraphs:
        if any(piece.fixed for piece in paragraph.pieces):
            clear(paragraph)


def clear(paragraph: Paragraph) -> None:
    """Remove a paragraph's text, and leave what is not shown, such as a page break."""
    _Rewrite(paragraph, [piece.span for piece in paragraph.pieces], []).apply()


@contextmanager
def ends_of(paragraph: Paragraph, start: int, stop: int) -> Iterator[tuple[Element, Element]]:
    """The first and last element of a range of the text, so that something can be put before and after it."""
    characters = _characters(paragraph, [piece.span for piece in paragraph.pieces])
    splitter = RunSplitter()
    first = characters[start]
    last = characters[stop - 1]
    yield splitter.isolate(first.piece.node, first.offset), splitter.isolate(last.piece.node, last.offset)
    splitter.join(paragraph.element, paragraph.runs)


class _Rewrite:
    """One change of a paragraph. The runs that it touches are split into characters, changed, and joined again."""

    def __init__(self, paragraph: Paragraph, old: list[Span], new: list[Span]) -> None:
        self.paragraph = paragraph
        self.runs = paragraph.runs
        self.characters = _characters(paragraph, old)
        self.old_text = _comparable_text(old)
        self.new_text = _comparable_text(new)
        self.new_spans = _span_per_character(new)
        self.new_marks = [span.marks for span in self.new_spans]
        self.formats = {piece.run: format_of(piece.run) for piece in paragraph.pieces}
        self.format_counts = Counter(self.formats[character.piece.run] for character in self.characters)
        self.splitter = RunSplitter()

    def apply(self) -> None:
        """Replace what lies between the characters that stay, and then give those their new marks."""
        kept = self._align(range(len(self.old_text)), range(len(self.new_text)))
        if self.runs.tracks:
            kept = self._kept_when_tracking(kept)
        old_start = new_start = 0
        for old_index, new_index in sorted(kept.items()):
            self._replace(range(old_start, old_index), range(new_start, new_index))
            old_start = old_index + 1
            new_start = new_index + 1
        self._replace(range(old_start, len(self.old_text)), range(new_start, len(self.new_text)))

        for old_index, new_index in kept.items():
            self._set_marks(self.characters[old_index], self.new_marks[new_index])
        self.runs.tidy(self.paragraph.element)
        self.splitter.join(self.paragraph.element, self.runs)

    def _by_fixed(self, old: range) -> Iterator[tuple[Fixed | None, range]]:
        """A range of the old text, cut where something fixed begins or ends."""
        for fixed, group in groupby(old, key=lambda index: self.characters[index].piece.fixed):
            indexes = list(group)
            yield fixed, range(indexes[0], indexes[-1] + 1)

    def _align(self, old: range, new: range) -> dict[int, int]:
        """For each old index that stays, its new index. Whatever is fixed stays whole or not at all."""
        groups = [indexes for fixed, indexes in self._by_fixed(old) if fixed]
        units = [self.old_text[indexes.start : indexes.stop] for indexes in groups]
        matches = _match_words(self.old_text[old.start : old.stop], self.new_text[new.start : new.stop], units)
        kept = {old.start + old_offset: new.start + new_offset for old_offset, new_offset in matches.items()}
        for indexes, text in zip(groups, units, strict=True):
            if _stays_whole(indexes, kept):
                continue
            match = pattern_for(text).search(self.new_text, new.start, new.stop)
            if match is None or self._is_inside_special(match.start()):
                kept = {index: target for index, target in kept.items() if index not in indexes}
                continue
            # The diff of words lost it. Pin it to where its text is now, and align both sides anew.
            left = self._align(range(old.start, indexes.start), range(new.start, match.start()))
            pinned = dict(zip(indexes, range(match.start(), match.end()), strict=True))
            right = self._align(range(indexes.stop, old.stop), range(match.end(), new.stop))
            return left | pinned | right
        return kept

    def _is_inside_special(self, new_index: int) -> bool:
        return bool(self.new_spans[new_index].kind) and self.new_text[new_index] != _OPENING

    def _kept_when_tracking(self, kept: dict[int, int]) -> dict[int, int]:
        """Also replace a space between two replaced words, which reads better, and text whose link changes."""
        result = {}
        for old_index, new_index in kept.items():
            character = self.characters[old_index]
            is_inside = 0 < old_index < len(self.old_text) - 1
            is_lone = is_inside and old_index - 1 not in kept and old_index + 1 not in kept
            is_lone_space = is_lone and self.old_text[old_index] == " "
            has_new_link = character.shown.link != self.new_marks[new_index].link
            if character.piece.fixed or not (is_lone_space or has_new_link):
                result[old_index] = new_index
        return result

    def _replace(self, old: range, new: range) -> None:
        """Put a range of the new text in the place of a range of the old. Either may be empty."""
        if new:
            # After the first character, it lies in the same link and comment. A tracked one follows what it replaces.
            follows_all = not old or self.runs.tracks or self.characters[old.start].piece.fixed
            anchor = self._element_before(old.stop if follows_all else old.start + 1)
            for span in self._spans_in(new):
                anchor = self._insert(span, anchor, self._format_source(old, span.marks))
        for fixed, indexes in self._by_fixed(old):
            if fixed:
                self._remove_fixed(fixed, indexes)
                continue
            for index in indexes:
                self.runs.remove(self._isolate(self.characters[index]))

    def _remove_fixed(self, fixed: Fixed, indexes: range) -> None:
        if fixed.replaceable:
            self.runs.remove(fixed.end)
            return
        text = self.paragraph.text[indexes.start : indexes.stop]
        if not (self._holds(fixed.start) and self._holds(fixed.end)):
            raise would_damage(text, fixed.what)
        first = self.splitter.isolate(fixed.start, 0)
        self.runs.displace(text, fixed.what, first, self.splitter.isolate(fixed.end, -1))

    def _holds(self, element: Element | None) -> bool:
        return element is not None and self.paragraph.element in element.iterancestors()

    def _spans_in(self, new: range) -> list[Span]:
        """A range of the new text, cut where its marks change. Each line break is a span of its own."""
        spans = []
        for _, group in groupby(new, key=lambda index: id(self.new_spans[index])):
            indexes = list(group)
            span = self.new_spans[indexes[0]]
            if span.kind:
                spans.append(span)
                continue
            text = self.new_text[indexes[0] : indexes[-1] + 1]
            spans += [Span(part, span.marks) for part in re.split("(\n)", text) if part]
        return spans

    def _insert(self, span: Span, anchor: Element | None, source: _Character | None) -> Element:
        """Add a run in the format of `source`, after `anchor` or else at the paragraph's start, and return it."""
        like = source.piece.run if source else None
        if span.kind:
            run = self.runs.special(span, like)
        else:
            run = self.runs.new(span.text, like)
            self.splitter.origins[run] = self.paragraph.element if like is None else like
        if anchor is None:
            self.paragraph.element.insert(0, run)
        else:
            anchor.addnext(run)
        self.runs.added(run)
        if name_of(run) not in ("r", "br"):
            return run
        # A link is a matter of where the run lies, so it is set even if the source has the same.
        link = source.piece.span.marks.link if source else ""
        shown = source.shown if source else PLAIN
        self.runs.mark(run, {"link": link} | shown.changes_to(span.marks))
        return run

    def _format_source(self, old: range, marks: Marks) -> _Character | None:
        """The character whose format new text takes: one that it replaces, else a neighbour, else the most usual."""
        replaced = self._visible(old)
        before = self._visible(range(old.start))
        after = self._visible(range(old.stop, len(self.old_text)))
        neighbours = [character for character in before[-1:] + after[:1] if not character.has_hidden_link]
        anywhere = [character for character in before + replaced + after if not character.has_hidden_link]
        # A new cell holds only a blank, in the font that its text is to have.
        blanks = [character for character in self.characters if not (character.piece.fixed or self.old_text.strip())]
        choices = (replaced, neighbours, anywhere, blanks)

        # One that has the wanted marks already is best, wherever it is.
        for characters in choices:
            with_same_marks = [character for character in characters if character.shown == marks]
            if with_same_marks:
                return self._most_usual(with_same_marks)
        for characters in choices:
            if characters:
                return self._most_usual(characters)
        return None

    def _visible(self, old: range) -> list[_Character]:
        """The characters of a range that are no white space, not fixed, and in no font of symbols."""
        characters = [self.characters[index] for index in old if not self.old_text[index].isspace()]
        return [character for character in characters if not (character.piece.fixed or character.piece.is_symbol)]

    def _most_usual(self, characters: list[_Character]) -> _Character:
        return max(characters, key=lambda character: self.format_counts[self.formats[character.piece.run]])

    def _element_before(self, index: int) -> Element | None:
        """The element after which text goes that is inserted at an index. None at the paragraph's very start."""
        if index == 0:
            return self._element_before_text()
        character = self.characters[index - 1]
        fixed = character.piece.fixed
        if fixed is None:
            return self._isolate(character)
        if not self._holds(fixed.end):
            raise would_damage(self.paragraph.text, fixed.what)
        return self.splitter.isolate(fixed.end, -1)

    def _element_before_text(self) -> Element | None:
        first = self.characters[0]
        if first.piece.fixed:
            return self.paragraph.element.find("{*}pPr")
        outermost = self._isolate(first)
        while outermost.getparent() is not self.paragraph.element:
            outermost = outermost.getparent()
        return outermost.getprevious()

    def _set_marks(self, character: _Character, marks: Marks) -> None:
        changes = character.shown.changes_to(marks)
        if not changes or name_of(character.piece.node) not in ("t", "sym"):
            return
        if character.piece.fixed and "link" in changes:
            return
        self.runs.mark(self._isolate(character), changes)

    def _isolate(self, character: _Character) -> Element:
        return self.splitter.isolate(character.piece.node, character.offset)


def _span_per_character(spans: list[Span]) -> list[Span]:
    result = []
    for span in spans:
        result += [span] * len(span.text)
    return result


def _comparable_text(spans: list[Span]) -> str:
    """The text, in which each equation and note's mark is one word, and differs from the same signs typed as text."""
    return "".join(_OPENING + span.text[1:-1] + _CLOSING if span.kind else span.text for span in spans)


def _characters(paragraph: Paragraph, shown: list[Span]) -> list[_Character]:
    spans = iter(_span_per_character(shown))
    characters = []
    for piece in paragraph.pieces:
        for offset in range(len(piece.span.text)):
            characters.append(_Character(piece, offset, next(spans).marks))
    return characters


def _match_words(old: str, new: str, units: list[str]) -> dict[int, int]:
    """For each old index in a word that stays, its new index. Each of `units` counts as one word."""
    patterns = [pattern_for(unit).pattern for unit in sorted(set(units), key=len, reverse=True)]
    word = re.compile("|".join([f"{_OPENING}.*?{_CLOSING}", *patterns, _WORD]), re.DOTALL)
    old_words = word.findall(old)
    new_words = word.findall(new)
    old_starts = list(accumulate(map(len, old_words), initial=0))
    new_starts = list(accumulate(map(len, new_words), initial=0))
    kept: dict[int, int] = {}
    for step in opcodes(old_words, new_words):
        if step.tag == "equal":
            old_indexes = range(old_starts[step.old.start], old_starts[step.old.stop])
            new_indexes = range(new_starts[step.new.start], new_starts[step.new.stop])
            kept.update(zip(old_indexes, new_indexes, strict=True))
    return kept


def _stays_whole(indexes: range, kept: dict[int, int]) -> bool:
    """Whether all these characters stay, with nothing new between them."""
    if not all(index in kept for index in indexes):
        return False
    shifts = {kept[index] - index for index in indexes}
    return len(shifts) == 1


def pattern_for(text: str) -> re.Pattern[str]:
    """A pattern that finds a text, but not as part of a longer number."""
    pattern = re.escape(text)
    if text[0].isdigit():
        pattern = r"(?<!\d)" + pattern
    if text[-1].isdigit():
        pattern += r"(?!\d)"
    return re.compile(pattern)
