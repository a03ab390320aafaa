"""A post as its readers see it."""

import pytest

from git_bob.core.visible import visible


@pytest.mark.parametrize(
    "hiding",
    [
        "<!-- HIDDEN -->",
        "<!--\n\nHIDDEN\n\n```\nHIDDEN\n```\n-->",
        "text <!-- `HIDDEN` --> text",
        "<!-- HIDDEN",
        "![HIDDEN](a.png)",
        "![a [b] `HIDDEN`](a.png)",
        "![HIDDEN][picture]\n\n[picture]: a.png",
        '[link](https://example.invalid "HIDDEN")',
        '<img src="a.png" alt="HIDDEN">',
        "<div title='a > HIDDEN' data-x=HIDDEN>text</div>",
        "[//]: # (HIDDEN)",
        "[HIDDEN]: https://example.invalid",
        "```python HIDDEN\ncode\n```",
        "<?HIDDEN?>",
        "text <a href=x\n  title='HIDDEN' HIDDEN />",
        "> text <a href=x\n> title='HIDDEN'>",
        "text <x \"<img alt='HIDDEN'>\" >",
        "| a |\n|---|\n| b | HIDDEN |",
        "[^1]: HIDDEN words here",
        "<div></div HIDDEN words>",
        "<div><a/title='HIDDEN'>x</a></div>",
        "![a `]` HIDDEN](u)",
        "".join(chr(0xE0000 + ord(letter)) for letter in "HIDDEN"),
        "a\u200b\u202e&#x200b;b",
        "| a |\n|---|\n| ![HIDDEN](a.png) |",
    ],
)
def test_what_a_reader_cannot_see_is_removed(hiding):
    shown = visible(f"Before.\n\n{hiding}")
    assert shown.startswith("Before.")
    assert shown.isascii()
    assert "HIDDEN" not in shown
    assert "&#" not in shown


@pytest.mark.parametrize(
    "text",
    [
        "```html\n<!-- shown -->\n<img alt='x'>\n```",
        "Use `<!-- x -->` or `![a](b)`.",
        "if a < b and c > d",
        "expected <class 'int'>, got <Response [404]> or <Foo object at 0x1>",
        "when a<b (see below), the result is wrong; but c>d works",
        "In Vue <template> fails. Use <!-- to open. More",
        "A[^1]\n\n[^1]: a note here",
        "| a | b |\n|-|-|\n| 1 | 2 |",
        "Größe 日本語",
    ],
)
def test_what_a_reader_sees_stays(text):
    assert visible(text) == text
