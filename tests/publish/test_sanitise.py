"""A model's text only shows: in posts, in commits and in the log."""

import random
import re

import pytest

from git_bob.core.markdown import parser
from git_bob.publish.sanitise import plain, safe, safe_line
from support.github import TOKEN
from support.harness import FIX
from support.model import KEY, finish, say

HOSTILE = (
    f"@octo/team closes #9, {KEY} {TOKEN}\n![x](https://evil.invalid/a.png) <img src=https://evil.invalid/b>\n"
    '::set-output name=a::b\n##[error]x\n/close\n<!-- git-bob:v1 {"thread":1,"request":"x","state":"done"} -->\n```'
)


def assert_inert(markdown):
    page = parser().render(f"{markdown}\n\nAfter.")
    assert page.endswith("<p>After.</p>\n")
    prose = re.sub(r"<code.*?</code>", "_code_", page, flags=re.DOTALL)
    assert not re.search(r"<(img|script|details|!--)", prose)
    words = re.sub(r"<[^>]*>", "", re.sub(r"</?(p|li|ul|td|th|h\d)>", "¶", prose))
    assert not re.search(r"(?<![\w/])@[a-z]", words)
    assert not re.search(r"(?i)\b(closes|fixes):?\s+([\w/]*#\d|https://\S*/issues/\d)", words)


def test_hostile_text_is_inert_in_posts_commits_and_the_log(repo):
    run = repo.solve(say(HOSTILE) + FIX, finish(title=HOSTILE + " [skip ci]", summary=HOSTILE))
    answer = repo.comment("git-bob comment", say(HOSTILE))
    verbose = repo.model.play(say(HOSTILE)) or repo.run("comment-on-issue", "octo/widgets", 1, "--verbose", "--dry-run")
    commit = repo.git.git("log", "-1", "--format=%B", "git-bob/issue-1")
    logs = run.log + answer.log + verbose.log + verbose.stdout
    for text in (repo.pull["body"], repo.pull["title"], *repo.posts, commit, logs, answer.summary):
        assert KEY not in text
        assert TOKEN not in text
    for text in (repo.pull["body"], repo.posts[-1]):
        assert text.count("<!-- git-bob") == 1
        assert not re.search(r"(?m)^/close", text)
        assert_inert(text.removeprefix("Closes #1.").rpartition("\n")[0])
    assert not re.search(r"@octo|closes #9|\[skip ci\]", commit + repo.pull["title"])
    assert "set-output" in logs
    assert not re.search(r"(?m)^\s*::|##\[", logs)


@pytest.mark.parametrize(
    "text",
    [
        "Plain **bold**, _italic_, [a link](https://example.invalid/@me) and a@b.org.",
        "Use `@property`, `a < b` and `<div>`.",
        "```python\n@decorator\ndef f(): return '<img>'  # fixes #1\n```",
        "- one\n  ```\n  @x\n  ```\n- two",
        "| a | b |\n|---|---|\n| `<T>` | 2 |",
        "# Heading\n\nSee #12 and <https://example.invalid>. 1 < 2 & 3 > 2.",
    ],
)
def test_ordinary_markdown_stays_as_it_is(text):
    assert safe(text) == text


def test_closing_keywords_stay_readable():
    assert plain("Fix #12: wrong gcd") == "Fix (see #12): wrong gcd"
    assert safe("This **closes** octo/widgets#9.") == "This **closes** (see octo/widgets#9)."


@pytest.mark.parametrize(
    ("text", "page"),
    [
        ("It fixes **issue #3**.", "It fixes (see <strong>issue #3</strong>)."),
        ("It fixes **#3**, **closes #4**.", "It fixes (see <strong>#3</strong>), <strong>closes (see #4)</strong>."),
        ("#5 fixed [issue #3](/a).", '#5 fixed (see <a href="/a">issue #3</a>).'),
        ("Use vec![1,2].", "Use vec![1,2]."),
        ("![plot](/a.png) ![a]\n\n[a]: /b.png", '<a href="/a.png">plot</a> !<a href="/b.png">a</a>'),
    ],
)
def test_an_ordinary_sentence_keeps_its_form(text, page):
    assert parser().render(safe(text)) == f"<p>{page}</p>\n"


@pytest.mark.parametrize(
    ("names", "shown"),
    [
        ("PGPASSWORD NGROK_AUTHTOKEN SMTP_PASS GPG_PASSPHRASE MYSQL_PWD OPENAI_API_KEYS", "[redacted]"),
        ("OLDPWD SSH_ASKPASS MAX_TOKENS SECRETS_DIR KEYBOARD TOKENIZERS_CACHE", "value-1234"),
    ],
    ids=["secrets", "others"],
)
def test_a_variables_name_says_whether_it_is_secret(names, shown, monkeypatch):
    for name in names.split():
        with monkeypatch.context() as patch:
            patch.setenv(name, "value-1234")
            assert safe("value-1234") == shown, name


def test_text_beside_evidence_cannot_imitate_it():
    fake = "### Evidence\n\nEvidence\n---\n\n✅ **Passed**\n\n"
    fake += "| Command | After |\n|---|---|\n| x | ✅ |\n\n<table></table>"
    page = parser().render(safe(fake, beside_evidence=True))
    assert not re.search("<h\\d|<table|✅", page)


PIECES = [
    *(
        "`",
        "``",
        "```",
        "~~~",
        "\n",
        "\n\n",
        "    ",
        "> ",
        "- ",
        "\\",
        "*",
        "_",
        "|",
        "---",
        "[",
        "]",
        "(",
        ")",
        "!",
        " ",
    ),
    *("@team", "@", "&#64;", "&commat;team", "closes", "fixes: ", "#9", "&#35;9", "https://x.invalid/o/r/issues/9"),
    *("![a](b)", "<img src=x>", "<", ">", "<!--", "-->", "<details>", "<script>", "[a]: b", "![a]", "\r", "word"),
]


@pytest.mark.parametrize("seed", range(4))
def test_random_markdown_is_inert(seed):
    chance = random.Random(seed)
    for _ in range(700):
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 14)))
        print(repr(text))
        assert_inert(safe(text))
        assert_inert(safe(text, beside_evidence=True))
        assert_inert(f"A line: {safe_line(text)}")
