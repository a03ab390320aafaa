"""`.gitbobignore`: as people write it, and against the ways round it that history offers."""

import itertools
import random

import pytest

from git_bob.core.errors import BobError
from git_bob.workspace.gitignore import matcher
from git_bob.workspace.rules import read_rules
from support.git import git
from support.harness import SOLVE
from support.model import call, say


def hidden(files, *paths):
    rules = read_rules("", {name: text.encode() for name, text in files.items()}.get, paths=files)
    return list(filter(matcher(rules.hidden, ""), paths))


@pytest.mark.parametrize(
    "line",
    [
        "raw data/",
        "  raw data  ",
        "./raw data",
        "raw data\\",
        ".\\raw data\\*.csv",
        '"raw data"',
        "raw\\ data/ ",
        "raw data/ # patients",
    ],
)
def test_a_pattern_as_people_type_it(line):
    assert hidden({".gitbobignore": f"{line}\n"}, "raw data/a.csv", "data/a.csv", "raw/a.csv") == ["raw data/a.csv"]


def test_gits_own_syntax_keeps_its_meaning():
    lines = "# a.txt\n*.key\n!open.key\n\\#notes\nrun #1.csv\n"
    paths = ["a.txt", "x/a.key", "open.key", "#notes", "run #1.csv"]
    assert hidden({".gitbobignore": lines}, *paths) == ["x/a.key", "#notes", "run #1.csv"]


def test_no_later_line_opens_a_hidden_folder():
    files = {".gitbobignore": "data/\nlab/\n!*.md", "lab/.gitbobignore": "!*.csv"}
    assert hidden(files, "data/a.md", "lab/a.csv", "a.md") == ["data/a.md", "lab/a.csv"]


@pytest.mark.parametrize("seed", range(2))
def test_random_patterns_hide_what_git_ignores(seed, tmp_path):
    git(tmp_path, "init", "--quiet")
    folders = [parts for depth in range(4) for parts in itertools.product(("data", "pub"), repeat=depth)]
    paths = sorted("/".join((*parts, name)) for parts in folders for name in ("a.md", "b.csv"))
    for path in paths:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    chance, pieces = random.Random(seed), ("data", "pub", "*", "**", "*.md", "a.md", "[ab].*", "p?b")
    for _ in range(300):
        bodies = ("/".join(chance.choices(pieces, k=chance.choice((1, 1, 2, 3)))) for _ in range(chance.randint(1, 4)))
        lines = "\n".join(chance.choice(("", "", "/", "!", "!/")) + body + chance.choice(("", "/")) for body in bodies)
        (tmp_path / ".git/rules").write_text(lines)
        ignored = git(tmp_path, "ls-files", "--others", "--ignored", "--exclude-from=.git/rules").split()
        assert hidden({".gitbobignore": lines}, *paths) == ignored, lines


def test_a_file_in_a_folder_counts_for_that_folder():
    files = {".gitbobignore": "*.key", "lab[1]/.gitbobignore": "*.csv\n/top\n!open.key"}
    inside = [f"lab[1]/{name}" for name in ("x/a.csv", "top", "a.key", "x/top", "open.key")]
    assert hidden(files, *inside, "a.csv", "lab1/a.csv") == inside[:3]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        (".git-bob.yaml", ".git-bob.yml"),
        (".gitbob.yml", ".git-bob.yml"),
        (".git-bobignore", ".gitbobignore"),
        ("gitbobignore", ".gitbobignore"),
        (".gitbobignore.txt", ".gitbobignore"),
        ("data/.gitbobignore.txt", "data/.gitbobignore"),
    ],
)
def test_a_misnamed_file_is_not_passed_over(name, meant):
    with pytest.raises(BobError, match=f"Rename it to `{meant}`"):
        hidden({name: "# rules"})
    assert hidden({name: "# rules", meant: "# rules"}, "a") == []


def test_a_file_in_a_folder_holds_in_a_job_and_cannot_be_changed(repo):
    repo.commit({"lab/.gitbobignore": "*.csv\n", "lab/a.csv": "PLANTED"})
    run = repo.solve(call("read_file", path="lab/a.csv"), call("delete_file", path="lab/.gitbobignore"), *SOLVE)
    assert ("hidden from you" in run.results[0], repo.changed) == (True, ["gcd.py"])
    repo.model.play(call("read_file", path="lab/a.csv"), *SOLVE)
    assert "hidden from you" in repo.run("solve", "Fix it.").results[0]


def test_a_file_that_was_moved_out_of_sight_is_not_read_under_its_old_name(repo):
    before = repo.commit({"patients.csv": "PLANTED\n"})
    moved = {"patients.csv": None, "private/patients.csv": "PLANTED\nagain\n", "README.md": "Moved.\n"}
    closed = repo.pull_request({"patients.csv": "PLANTED\nmore\n", "README.md": "Older.\n"}, "older")
    closed["state"] = "closed"
    repo.pull_request({"patients.csv": "PLANTED\nyet more\n", "new.py": "proposed = 1\n"}, "open")
    repo.commit(moved | {".gitbobignore": "private/\n"})
    blob = f"{repo.github.url}/octo/widgets/blob"
    names = (
        f"{before}/patients.csv",
        "older/patients.csv",
        "main/./private/patients.csv",
        "main//private/patients.csv",
    )
    steps = [call("read_link", url=f"{blob}/{name}") for name in (*names, f"{before}/README.md")]
    steps += [call("read_issue", number=number, path=path) for number in (2, 3) for path in ("patients.csv", "")]
    run = repo.comment("git-bob comment", *steps, say("Done."))
    assert "PLANTED" not in run.model[-1].text
    assert "may be an earlier name" in run.results[0]
    assert (run.results[4], "+Older." in run.results[6], "+proposed = 1" in run.results[8]) == (
        "1\t# Widgets",
        True,
        True,
    )


def test_an_inline_comment_does_not_quote_a_hidden_file(repo):
    repo.commit({".gitbobignore": "*.csv\n"})
    pull = repo.pull_request({"a.csv": "PLANTED\n"})
    repo.github.add_review_comment(pull["number"], "Is this right?", "a.csv", 1)["diff_hunk"] = (
        "@@ -0,0 +1 @@\n+PLANTED"
    )
    briefing = repo.comment("git-bob comment", say("Done."), on=pull).model[0].text
    assert ("Is this right?" in briefing, "PLANTED" in briefing) == (True, False)
