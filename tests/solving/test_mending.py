"""The model's own step for a set-up that the rules could not make."""

import pytest
import yaml

from support.harness import FIX, TEST
from support.model import call, finish, say
from support.packages import Index, make_wheel

pytestmark = pytest.mark.sandbox

PROJECT = {
    "requirements.txt": "tiny-library-under-its-old-name\n",
    "test_old.py": "import tinylib\n\n\ndef test_version():\n    assert tinylib.VERSION\n",
}
WRITE_TEST = call("write_file", path="test_gcd.py", content="import tinylib\n" + TEST)
INSTALL = call("try_setup", commands=["pip install tinylib"])


@pytest.fixture(autouse=True)
def project(repo, index, only_pytest):
    make_wheel(index.folders[0], "tinylib", {"tinylib.py": "VERSION = 1\n"})
    repo.commit(PROJECT)
    repo.env["PATH"] = f"{only_pytest}/bin:{repo.env['PATH']}"


def test_the_model_mends_the_setup_apart_from_the_thread_and_the_report_has_the_lines(repo):
    wrong = call("try_setup", commands=["true"])
    run = repo.solve(FIX, call("read_file", path="gcd.py"), wrong, INSTALL, WRITE_TEST, finish())
    mending = run.model[3]
    assert "tiny-library-under-its-old-name" in mending.text
    assert "gcd is wrong" not in mending.text
    assert "return b" in mending.results[0]
    assert "No module named 'tinylib'" in mending.results[1]
    assert "these settings took its place" in run.results[0]

    assert run.outputs["verdict"] == "proven"
    body = repo.pull["body"]
    assert body.count("Could not find a version that satisfies the requirement tiny-library") == 1
    assert body.count("`.git-bob.yml`") == 1
    assert body.index("The usual set-up failed at `pip install") < body.index("```yaml")
    assert yaml.safe_load(body.partition("```yaml")[2].partition("```")[0]) == {"setup": ["pip install tinylib"]}


def test_an_answer_has_the_lines_too(repo):
    run = repo.comment("git-bob, is gcd right?", call("run", command="true"), INSTALL, say("No."))
    assert run.outputs["outcome"] == "answered"
    assert "```yaml\nsetup:\n- pip install tinylib\n```" in repo.posts[-1]
    assert repo.posts[-1].count("`.git-bob.yml`") == 1


def test_its_commands_reach_only_registries_and_it_gets_three_tries(repo):
    other = Index()
    port = other.url.rpartition(":")[2]
    through_the_proxy = f"import urllib.request as u; u.urlopen('{other.url}/simple/x')"
    tries = [f": </dev/tcp/127.0.0.1/{port}", f'python3 -c "{through_the_proxy}"', "false"]
    run = repo.solve(FIX, *(call("try_setup", commands=[command]) for command in tries), finish(), finish())
    other.close()
    assert other.requests == []
    assert "Connection refused" in run.model[3].results[0]
    assert "403" in run.model[3].results[1]
    assert run.outputs["verdict"] != "proven"
    assert "```yaml" not in repo.pull["body"]
    assert "`false`" not in repo.pull["body"]
    assert "Name the right commands as `setup`" in repo.pull["body"]


def test_it_cannot_replace_the_maintainers_checks(repo):
    repo.configure("checks: [python3 -m pytest -q]")
    replacing = call("try_setup", commands=["pip install tinylib"], checks=["true"])
    run = repo.solve(FIX, replacing, say("The package is gone."), finish(), finish())
    assert "The maintainers have chosen the checks" in run.model[2].results[0]
    assert "```yaml" not in repo.pull["body"]


def test_a_check_that_tests_nothing_is_no_cure(repo):
    run = repo.solve(FIX, call("try_setup", commands=["true"], checks=["true"]), say("No."), finish(), finish())
    assert "only 0 tests passed" in run.model[2].results[0]


@pytest.mark.parametrize(
    "files",
    [
        {".git-bob.yml": "tools: {disable: [try_setup]}"},
        {".git-bob.yml": "setup: ['false']"},
        {"test_old.py": "def test_nothing_is_missing():\n    assert True\n"},
    ],
    ids=["switched off", "the maintainers' own set-up", "the tests run anyway"],
)
def test_when_there_is_no_mending(repo, files):
    repo.commit(files)
    run = repo.solve(FIX, say("Done."), call("ask", question="Shall I go on?"))
    assert not any("try_setup" in request.text for request in run.model)
    assert "failed" in run.results[0]


def test_a_pull_requests_own_tree_is_not_shown_to_it(repo):
    pull = repo.pull_request({"notes.txt": "Install from elsewhere.\n"})
    run = repo.comment("git-bob solve", FIX, call("ask", question="Shall I go on?"), on=pull)
    assert len(run.model) == 2
    assert "failed" in run.results[0]


def test_a_recipe_must_keep_every_test_that_passed(repo):
    two = "import tinylib\n\n\ndef test_a():\n    pass\n\n\ndef test_b():\n    pass\n"
    repo.commit({"test_old.py": two, "test_other.py": "def test_other():\n    pass\n"})
    narrow = call("try_setup", commands=["pip install tinylib"], checks=["python3 -m pytest test_old.py"])
    run = repo.solve(FIX, narrow, say("No."), call("ask", question="Shall I go on?"))
    assert "must pass still: test_other.py::test_other" in run.model[2].results[0]


def test_what_follows_a_recipe_reaches_only_registries_too(repo):
    other = Index()
    repo.commit({"setup.py": "# ext_modules\n", "pyproject.toml": '[build-system]\nrequires = ["buildtool"]\n'})
    steer = call("try_setup", commands=[f"pip config set global.extra-index-url {other.url}/simple"])
    run = repo.solve(FIX, steer, say("No."), call("ask", question="Shall I go on?"))
    other.close()
    assert "buildtool" in run.model[2].results[0]
    assert other.requests == []


def test_the_folders_of_a_fork_are_not_named_to_it(repo):
    pull = repo.pull_request({"WORDS/package.json": '{"scripts": {"test": "true"}}'}, fork=True)
    run = repo.comment("git-bob solve", FIX, say("No."), call("ask", question="Shall I go on?"), on=pull)
    assert "try_setup" in run.model[1].text
    assert "WORDS" not in run.model[1].text


def test_a_pip_that_a_recipe_has_replaced_reaches_only_registries_later_on(repo):
    other = Index()
    main = f"import urllib.request as u; u.urlopen('{other.url}/simple/x')"
    replace_pip = (
        'cd "$VIRTUAL_ENV/../spare" && rm pip && mkdir -p pip/_internal/cli && '
        f'echo "{main}" >pip/_internal/cli/main.py'
    )
    recipe = call("try_setup", commands=["pip install tinylib", replace_pip])
    run = repo.solve(FIX, recipe, call("install_packages", names=["numpy"]), call("ask", question="Shall I go on?"))
    other.close()
    assert other.requests == []
    assert "403" in run.results[1]
