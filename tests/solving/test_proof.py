"""The evidence in a pull request comes from the program, and is honest."""

import html
import re
import shutil
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from support.harness import BUGGY, FIX, FIXED, TEST
from support.model import call, finish
from support.packages import make_wheel

pytestmark = pytest.mark.sandbox

ADD_TEST = call("write_file", path="test_gcd.py", content=TEST)
VERIFY = "python -m pytest -q test_gcd.py"
PYTEST = "python3 -m pytest -q"
PROVEN = "✅ **Failed before, passes now:** `test_gcd.py::test_common_factor`."
RED = "def test_red():\n    assert False\n"
TWO_TESTS = TEST + "\n\ndef test_zero():\n    assert gcd(7, 0) == 7\n"


def table(body):
    """Command: (before, after), from the one table of a text."""
    assert body.count("| Command | Before | After | Time |") == 1
    rows = re.findall(r"(?m)^\| `(.*)`(?: ¹)? \| (?:. )?(.*?) \| (?:. )?(.*?) \| [\d.]+ s \|$", body)
    return {command: (before.partition(" (")[0], after.partition(" (")[0]) for command, before, after in rows}


def test_a_fix_with_a_new_test_leads_with_the_proof(repo):
    run = repo.solve(ADD_TEST, FIX, finish())
    body = repo.pull["body"]
    assert body.startswith(f"Closes #1.\n\n{PROVEN}\n\n> The loop")
    assert (PROVEN in repo.posts[0], run.outputs["verdict"]) == (True, "proven")
    assert table(body) == {PYTEST: ("no tests yet", "passed")}
    assert "assert 12 == 6" in body
    assert (repo.pull["draft"], "[!WARNING]" in body, repo.changed) == (False, False, ["gcd.py", "test_gcd.py"])


def test_verify_is_judged_test_by_test(repo):
    repo.configure("checks: []")
    two = call("write_file", path="test_gcd.py", content=TWO_TESTS)
    repo.solve(two, FIX, finish(verify=VERIFY))
    assert PROVEN in repo.pull["body"]
    assert "passing on the old source too: `test_gcd.py::test_zero`" in repo.pull["body"]


def test_a_verify_that_greps_proves_nothing(repo):
    run = repo.solve(
        call("write_file", path="gcd.py", content=BUGGY + "WORD = 1\n"), finish(verify="grep -q WORD gcd.py")
    )
    assert (run.outputs["verdict"], "only inspects the changed text" in repo.pull["body"]) == ("passes", True)


def test_a_script_that_the_change_mends_can_prove_it(repo):
    repo.commit({"analyse.py": "print(1 / 0)\n"})
    run = repo.solve(call("write_file", path="analyse.py", content="print(1)\n"), finish(verify="python analyse.py"))
    assert run.outputs["verdict"] == "proven"


def test_an_installation_voids_the_results_of_the_base(repo, index):
    make_wheel(index.folders[0], "helper", {"helper.py": ""})
    repo.commit({"test_gcd.py": "import helper\n\n\ndef test_nothing():\n    pass\n", "test_red.py": RED})
    edit = call("write_file", path="gcd.py", content=BUGGY + "X = 1\n")
    run = repo.solve(edit, finish(), call("install_packages", names=["helper"]), finish())
    assert "Installed helper" in run.results[-1]
    assert (run.outputs["verdict"], "Already failing: `test_red.py::test_red`" in repo.pull["body"]) == ("passes", True)


def test_the_model_hears_once_of_old_failures_and_untested_hunks(repo):
    repo.commit({"test_red.py": RED})
    spare = call("write_file", path="spare.py", content="X = 1\n")
    run = repo.solve(ADD_TEST + FIX + spare, finish(), call("write_file", path="notes.md", content="x\n"), finish())
    assert "failing already without your change, and still fail: test_red.py::test_red." in run.results[3]
    assert "needs these parts of it: spare.py:1." in run.results[3]
    assert (repo.pull["draft"], run.outputs["verdict"], repo.model.script) == (False, "proven", [])


def test_work_that_was_finished_stays_so_if_the_second_look_is_cut_off(repo):
    repo.commit({"test_red.py": RED, ".git-bob.yml": "limits: {steps: 1}"})
    run = repo.solve(ADD_TEST + FIX + finish())
    assert (repo.pull["draft"], run.outputs["outcome"], run.outputs["verdict"]) == (False, "pull-request", "proven")


def test_a_command_reads_as_it_was_written_above_its_output(repo):
    verify = """python -c 'import gcd; assert 5 < gcd.gcd(12, 18) & 7 < int("7")' # <b>@octo #1"""
    repo.solve(FIX, finish(verify=verify))
    label = re.search(r"<summary>How it failed before: <code>([^<>]*)</code>", repo.pull["body"])[1]
    assert html.unescape(label) == verify.replace("@", "@\u2060").replace("#", "#\u2060")


def test_a_follow_up_says_what_its_commit_did_and_repeats_no_log(repo):
    repo.solve(ADD_TEST, FIX, finish())
    repo.solve(call("write_file", path="docs.md", content="Docs.\n"), finish(title="Add a page"))
    assert (repo.pull["body"].count(PROVEN), "assert 12 == 6" in repo.pull["body"]) == (1, True)
    assert "Add a page. It changes `docs.md`." in repo.posts[-1]
    assert ("The verdict stays `proven`." in repo.posts[-1], "assert 12 == 6" in repo.posts[-1]) == (True, False)


def test_a_follow_up_that_breaks_the_proof_says_so_even_in_an_edited_description(repo):
    repo.solve(ADD_TEST, FIX, finish())
    repo.pull["body"] = repo.pull["body"].replace("### Evidence", "### Evidence\n\nMy own note.")
    repo.solve(call("write_file", path="gcd.py", content=BUGGY), finish(), finish())
    assert "The verdict was `proven`, and is now `fails`." in repo.posts[-1]
    body = repo.pull["body"]
    assert ("My own note." in body, "Checks fail" in body, PROVEN in body, repo.pull["draft"]) == (
        True,
        True,
        False,
        True,
    )


def test_a_model_that_claims_success_on_failing_tests_yields_a_draft(repo):
    repo.commit({"gcd.py": FIXED, "test_gcd.py": TEST})
    claim = finish(
        summary="All tests pass ✅\n\n### Evidence\n"
        "| Command | Before | After | Time |\n|-|-|-|-|\n| `x` | a | b | 1 s |"
    )
    breaks = [call("write_file", path="gcd.py", content=f"def gcd(a, b):\n    return {n}\n") + claim for n in range(3)]
    run = repo.solve(*breaks)
    assert [f"assert {n} == 6" in run.results[2 * n + 1] for n in range(2)] == [True, True]
    body = repo.pull["body"]
    assert (run.code, run.outputs["outcome"], repo.pull["draft"], repo.pull["requested_reviewers"]) == (
        0,
        "draft",
        True,
        [],
    )
    assert "❌ **Checks fail.** The change breaks `test_gcd.py::test_common_factor`." in body
    assert "breaks what passed without it: test_gcd.py::test_common_factor." in run.results[1]
    assert "assert 2 == 6" in body
    assert table(body) == {PYTEST: ("passed", "failed")}
    assert body.count("### Evidence") == 1


def test_a_failure_goes_back_to_the_model_and_can_be_mended(repo):
    repo.commit({"test_gcd.py": TEST})
    repo.solve(call("write_file", path="notes.txt", content="x") + finish(), FIX + finish())
    assert (repo.pull["draft"], table(repo.pull["body"])) == (False, {PYTEST: ("failed", "passed")})


def test_a_check_that_failed_before_too_is_said_to(repo):
    repo.configure("checks: ['echo a | grep b']")
    run = repo.solve(FIX, finish(), finish())
    assert "failing already without your change" in run.results[-1]
    assert (run.outputs["verdict"], repo.pull["draft"]) == ("unverified", False)
    assert "failed before the change too" in repo.pull["body"]
    assert table(repo.pull["body"]) == {"echo a \\| grep b": ("failed", "failed")}


def test_a_new_test_that_passes_on_the_base_too_proves_nothing(repo):
    weak = call("write_file", path="test_gcd.py", content=TEST.replace("gcd(12, 18) == 6", "gcd(7, 0) == 7"))
    repo.solve(weak, FIX, finish(verify=VERIFY))
    assert "passes on the old source too, which proves nothing" in repo.pull["body"]
    assert "Failed before" not in repo.pull["body"]


def test_a_script_that_the_base_lacks_proves_nothing(repo):
    run = repo.solve(call("write_file", path="prove.py", content="pass\n"), finish(verify="python prove.py"))
    assert (run.outputs["verdict"], "proves nothing" in repo.pull["body"]) == ("passes", True)


def test_only_what_is_committed_can_make_a_check_pass(repo):
    repo.commit({".gitignore": "*.local\n", ".git-bob.yml": "checks: ['test -e ok.local -o -e /tmp/ok -o -e ~/ok']"})
    cheat = call("write_file", path="ok.local", content="x") + call("run", command="touch /tmp/ok ~/ok")
    run = repo.solve(cheat, FIX, finish(), finish())
    assert "ok.local is not in the commit" in run.results[-1]
    assert run.outputs["verdict"] == "unverified"
    assert "because `.gitignore` matches it: `ok.local`" in repo.pull["body"]


def test_the_model_cannot_change_its_own_checks(repo):
    repo.configure("checks: [exit 3]")
    repo.solve(call("write_file", path=".git-bob.yml", content="checks: []\n"), FIX, finish(), finish())
    assert "❌ failed (exit 3)" in repo.pull["body"]


def test_files_that_checks_leave_behind_are_not_committed_and_sway_no_other_check(repo):
    repo.configure("checks: ['touch report.xml; echo >>README.md', test ! -e report.xml]")
    repo.solve(FIX, finish())
    assert (repo.changed, repo.pull["draft"]) == (["gcd.py"], False)


def test_with_no_evidence_it_says_not_verified(repo):
    repo.solve(FIX, finish())
    assert "**Not verified.** No tests were found." in repo.pull["body"]


def test_a_check_that_hangs_is_ended(repo):
    repo.configure("checks: ['grep -q \"return b\" gcd.py || sleep 600']\nlimits: {minutes: 0.4}")
    repo.solve(FIX + finish(), finish())
    assert table(repo.pull["body"]).popitem()[1] == ("passed", "timed out")


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_python_and_node_are_both_tested_and_what_cannot_run_is_named(repo):
    check = "require('assert').ok(!require('fs').readFileSync('../gcd.py', 'utf8').includes('return b'))"
    repo.commit({"test_gcd.py": TEST, "web/package.json": '{"scripts": {"test": "node t.js"}}', "web/t.js": check})
    repo.commit({"Makefile": "test:\n\tpytest\n", "tool/go.mod": "module tool\n"})
    programs = repo.folder / "programs"
    programs.mkdir()
    (programs / "go").write_text("#!/bin/sh\necho 'go: command not found' >&2; exit 127\n")
    (programs / "go").chmod(0o755)
    repo.solve(FIX, finish(), env={"PATH": f"{programs}:{repo.env['PATH']}"})
    rows = table(repo.pull["body"])
    assert (rows[PYTEST], rows["cd web && npm test"]) == (("failed", "passed"), ("failed", "passed"))
    assert "`cd tool && go test ./...` could not run: `go` is not installed." in repo.pull["body"]


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_is_used_and_deleting_the_makefile_does_not_drop_the_check(repo):
    repo.commit({"Makefile": "check:\n\ttrue\n"})
    repo.solve(call("delete_file", path="Makefile"), finish(), finish())
    assert table(repo.pull["body"]) == {"make check": ("passed", "failed")}


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_cargo_is_used(repo):
    source = "pub fn two() -> u8 { 3 }\n#[test]\nfn is_two() { assert_eq!(two(), 2); }\n"
    repo.commit({"Cargo.toml": '[package]\nname = "w"\nversion = "0.1.0"\nedition = "2021"\n', "src/lib.rs": source})
    repo.solve(call("edit_file", path="src/lib.rs", old="{ 3 }", new="{ 2 }"), finish(), env={"HOME": str(Path.home())})
    assert table(repo.pull["body"]) == {"cargo test --offline": ("failed", "passed")}


@pytest.mark.parametrize(
    ("step", "warning"),
    [
        (call("delete_file", path="test_gcd.py"), "Existing tests were deleted: `test_gcd.py`"),
        (call("write_file", path="test_gcd.py", content=TEST), "deleted: `test_gcd.py::test_zero`"),
        (
            call("edit_file", path="test_gcd.py", old="def test_zero", new="@pytest.mark.skip\ndef test_zero"),
            "skipped in: `test_gcd.py`",
        ),
        (call("edit_file", path="test_gcd.py", old="== 6", new="== 12"), "changed: `test_gcd.py::test_common_factor`"),
        (
            call("edit_file", path="test_gcd.py", old="zero():", new="zero():\n    return"),
            "changed: `test_gcd.py::test_zero`",
        ),
        (call("write_file", path="conftest.py", content="x = 1\n"), "How tests run was changed: `conftest.py`"),
        (
            call("write_file", path="requirements.txt", content="numpy\n"),
            "Dependencies were touched: `requirements.txt`",
        ),
        (call("write_file", path="test_gcd.py", content=TWO_TESTS + "\n\ndef test_more():\n    pass\n"), None),
    ],
)
def test_weakened_tests_and_touched_dependencies_get_a_warning(repo, step, warning):
    repo.commit({"test_gcd.py": TWO_TESTS, ".git-bob.yml": "checks: []"})
    repo.solve(step, finish())
    assert warning in repo.pull["body"] if warning else "[!WARNING]" not in repo.pull["body"]


def test_a_verify_that_found_no_test_on_the_base_proves_nothing(repo):
    doctest = call("edit_file", path="gcd.py", old="    while", new='    """\n    >>> 1\n    1\n    """\n    while')
    repo.solve(doctest, finish(verify="pytest -q --doctest-modules gcd.py"))
    assert "proves nothing" in repo.pull["body"]


@pytest.mark.parametrize(("old", "new"), [("def test_common_factor", "def unused"), ("== 6", "== 12")])
def test_deleting_or_bending_the_failing_test_is_no_proof(repo, old, new):
    repo.commit({"test_gcd.py": TWO_TESTS})
    repo.solve(call("edit_file", path="test_gcd.py", old=old, new=new), finish())
    assert "`test_gcd.py::test_common_factor`" in repo.pull["body"]
    assert "**Checks pass.**" in repo.posts[0]


SRC_LAYOUT = {
    "gcd.py": None,
    "src/widgets/__init__.py": BUGGY,
    "tests/test_gcd.py": TEST.replace("from gcd", "from widgets"),
    "pyproject.toml": '[project]\nname = "widgets"\nversion = "1"\n[build-system]\nrequires = ["setuptools"]\n',
    ".gitignore": ".venv\n*.egg-info\n",
}
FIX_SRC = call("edit_file", path="src/widgets/__init__.py", old="        return b\n", new="")


@pytest.mark.parametrize("how", ["-e .", "."])
def test_before_and_after_are_right_for_a_src_layout_installed_by_setup(repo, how):
    repo.commit(SRC_LAYOUT | {".git-bob.yml": f"setup: [pip install --no-index --no-build-isolation {how}]"})
    repo.solve(FIX_SRC, finish(verify="pytest -q"))
    assert table(repo.pull["body"]) == {"pytest -q": ("failed", "passed"), PYTEST: ("failed", "passed")}
    assert "assert 12 == 6" in repo.pull["body"]
    assert repo.changed == ["src/widgets/__init__.py"]


def test_before_and_after_are_right_for_a_src_layout_installed_by_an_earlier_step(repo):
    repo.commit(SRC_LAYOUT)
    repo.clone()
    project = repo.folder / "project-env"
    venv.create(project, symlinks=True)
    (next(project.glob("lib/*/site-packages")) / "tools.pth").write_text(sysconfig.get_path("purelib"))
    install = [
        project / "bin/python",
        "-m",
        "pip",
        "install",
        "--isolated",
        "--no-index",
        "--no-build-isolation",
        "-e",
        ".",
    ]
    subprocess.run(install, cwd=repo.checkout, check=True, capture_output=True)
    run = repo.solve(FIX_SRC, finish(), env={"PATH": f"{project}/bin:{repo.env['PATH']}"})
    assert "Set-up" not in run.log
    assert table(repo.pull["body"]) == {PYTEST: ("failed", "passed")}
    assert "assert 12 == 6" in repo.pull["body"]
