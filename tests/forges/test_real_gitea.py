"""The whole story on a real Gitea. Its Actions start each job from the workflow that `git-bob init` wrote."""

import json
import re

import pytest

from git_bob.core.errors import ForgeError
from git_bob.core.threads import ThreadId
from support.forges import open_gitea
from support.git import git
from support.gitea import Runner
from support.harness import BUGGY, FIX, FIXED, NO_WAY_OUT, TEST
from support.model import call, finish, say

pytestmark = pytest.mark.real

WORKFLOW = ".gitea/workflows/git-bob.yml"
CHECKS = (
    "name: ci\non: {push: {branches: ['git-bob/**']}}\njobs: {unit: {runs-on: ubuntu-latest, steps: [run: pytest]}}\n"
)


@pytest.fixture(autouse=True)
def no_way_out(monkeypatch):
    for name, value in NO_WAY_OUT.items():
        monkeypatch.setenv(name.lower(), value)


class Actions:
    """Runs the installed command with the variables of a runner."""

    def __init__(self, repo, gitea, settings=""):
        files = {".git-bob.yml": f"checks: [python -m pytest -q]\n{settings}", ".gitea/workflows/ci.yml": CHECKS}
        repo.commit(files)
        repo.clone()
        printed = repo.run("init", "--forge", "gitea", "--action", f"{gitea.url}/tools/git-bob@v1").stdout
        assert printed.startswith(f"Wrote {WORKFLOW}.")
        files["gcd.py"] = BUGGY
        files["test_zero.py"] = "from gcd import gcd\n\n\ndef test_zero():\n    assert gcd(5, 0) == 5\n"
        self.repo, self.project = repo, gitea.project(files | {WORKFLOW: (repo.checkout / WORKFLOW).read_text()})
        self.runner = Runner(self.project)
        repo.checkout = repo.checkout.with_name("from-gitea")
        address = gitea.url.replace("://", f"://owner:{gitea.tokens['owner']}@")
        git(repo.folder, "clone", "--quiet", "--depth=1", f"{address}/{self.project.name}.git", repo.checkout)

    def serve(self, wanted, *steps, own_account=True):
        """Run the next job whose event has some words. Without `own_account`, the bot has the workflow's token."""
        words = [wanted] if isinstance(wanted, str) else wanted
        self.task = task = self.runner.take(lambda context: all(word in json.dumps(context["event"]) for word in words))
        context, path = task["context"], self.repo.temp / "event.json"
        path.write_text(json.dumps(context["event"]))
        names = ("event_name", "repository", "server_url", "api_url", "run_id", "run_number", "token")
        variables = {f"GITHUB_{name.upper()}": context[name] for name in names}
        token = self.project.token if own_account else None
        variables |= {"GITEA_ACTIONS": "true", "GITHUB_EVENT_PATH": str(path), "GITHUB_API_KEY": token}
        self.repo.model.play(*steps)
        run = self.repo.run("github-action", env=variables | {"GITHUB_OUTPUT": str(self.repo.temp / "output")})
        self.runner.end(task)
        assert self.repo.model.script == []
        return run

    def comment(self, number, text, *steps, author="maintainer", **options):
        return self.serve(self.project.add_comment(number, text, author)["html_url"], *steps, **options)

    def last_post(self, number):
        return self.project.get(f"/issues/{number}/comments")[-1]["body"]


@pytest.mark.sandbox
def test_the_whole_story_on_gitea(repo, gitea):
    actions = Actions(repo, gitea)
    project = actions.project
    project.add_issue("gcd is wrong", "gcd(12, 18) gives 12.")

    assert actions.comment(1, "git-bob solve", author="visitor").outputs["outcome"] == "refused"
    assert actions.last_post(1).startswith("Sorry, I only take commands from")
    actions.comment(1, "git-bob comment", say("The loop returns in its first round."))
    assert actions.last_post(1).startswith("The loop returns in its first round.")

    summary = "A stray `return` ended the loop after its first round. I removed it, and added a test."
    done = finish("Let gcd finish its loop", summary, verify="python -m pytest -q test_gcd.py")
    actions.comment(1, "git-bob solve", FIX, call("write_file", path="test_gcd.py", content=TEST), done)
    pull = project.get("/pulls/2")
    assert (pull["user"]["login"], pull["draft"], actions.last_post(1)[:10]) == ("git-bob", False, "Opened #2.")
    assert pull["body"].startswith("Closes #1.")
    assert re.search(r"test_gcd.py.*\|.*fail.*\|.*pass", pull["body"])
    # Those asked within one second are listed in any order.
    assert {user["login"] for user in pull["requested_reviewers"]} == {"maintainer", "visitor"}
    assert project.read("git-bob/issue-1", "gcd.py") == FIXED
    actions.runner.end(actions.runner.take(lambda context: context["event_name"] == "push"), "Error: no luck")

    old, new = "assert gcd(12, 18) == 6", "assert gcd(12, 18) == gcd(18, 12) == 6"
    words = {"quote": old, "suggestion": new, "comment": "Only one order of the arguments is tested."}
    finding = call("report_finding", path="test_gcd.py", severity="low", **words)
    actions.comment(2, "git-bob review", finding, finish(summary="Mends gcd, and adds a test."), finish())
    (review,) = (item for item in project.get("/pulls/2/reviews") if item["state"] == "COMMENT")
    (inline,) = project.get(f"/pulls/2/reviews/{review['id']}/comments")
    assert (inline["path"], inline["position"], inline["diff_hunk"].endswith(old)) == ("test_gcd.py", 5, True)
    assert f"```diff\n-    {old}\n+    {new}\n```" in inline["body"]

    command = {"path": "test_gcd.py", "new_position": 5, "body": "git-bob apply this"}
    project.api("maintainer", "POST", "/pulls/2/reviews", event="COMMENT", body="One request.", comments=[command])
    edit = call("edit_file", path="test_gcd.py", old=old, new=new)
    run = actions.serve("One request.", edit, done)
    for known in ("Only one order", 'name="ci / unit (push)"'):
        assert known in run.model[0].prompts[0]
    assert new in project.read("git-bob/issue-1", "test_gcd.py")
    (thread,) = open_gitea(project.url, project.name, project.token).reader.review_threads(ThreadId(2))
    assert [post.author for post in thread.posts] == ["git-bob", "maintainer", "git-bob"]
    assert thread.posts[-1].body.startswith("Pushed ")

    for token, private in ((gitea.tokens["owner"], True), (project.token, False)):
        project.api("owner", "PATCH", "", private=private)
        (job,) = open_gitea(project.url, project.name, token).reader.failed_jobs(pull["head"]["sha"])
        assert "Error: no luck" in job.log

    project.add_issue("More arithmetic", "git-bob split", "maintainer")
    parts = (call("add_sub_issue", title=f"Add {name}", body=f"Write `{name}`.") for name in ("lcm", "egcd"))
    actions.serve("More arithmetic", *parts, call("finish", summary="They are independent."))
    assert actions.last_post(3).startswith("Split into 2 sub-issues:\n\n- #4\n- #5")
    assert sorted(item["title"] for item in project.get("/issues/3/dependencies")) == ["Add egcd", "Add lcm"]


def test_on_gitea_a_reviews_first_command_is_served_and_the_rest_are_named(repo, gitea):
    actions = Actions(repo, gitea)
    project, names = actions.project, [f"part{number:02}.py" for number in range(12)]
    project.commit(dict.fromkeys(names, "x = 1\n"), branch="main", new_branch="topic")
    project.add_pull("topic")
    comments = [{"path": name, "new_position": 1, "body": f"git-bob comment on {name}"} for name in names]
    project.api("maintainer", "POST", "/pulls/1/reviews", event="COMMENT", body="git-bob thanks", comments=comments)

    forge = open_gitea(project.url, project.name, project.token)
    _, *inline = forge.reader.find_review(ThreadId(1), "maintainer", "git-bob thanks", 1)
    assert [post.body for post in inline] == [comment["body"] for comment in comments]
    actions.serve("git-bob thanks", say("It sets x."))
    threads = forge.reader.review_threads(ThreadId(1))
    assert [len(thread.posts) for thread in threads] == [3] + [1] * 11
    assert threads[0].posts[1].body.startswith("The review holds 12 commands, and only this one is served.")
    assert threads[0].posts[2].body.startswith("It sets x.")


def test_on_gitea_a_later_review_does_not_take_the_place_of_one_that_waits(repo, gitea):
    actions = Actions(repo, gitea)
    project = actions.project
    project.commit({"a.py": "x = 1\ny = 2\n"}, branch="main", new_branch="topic")
    project.add_pull("topic")
    for line, body in enumerate(("git-bob comment", "A typo."), 1):
        comment = {"path": "a.py", "new_position": line, "body": body}
        project.api("maintainer", "POST", "/pulls/1/reviews", event="COMMENT", comments=[comment])
    assert actions.serve('"action": "reviewed"', say("It sets x.")).outputs["outcome"] == "answered"
    assert actions.serve('"action": "reviewed"').outputs["outcome"] == "ignored"


def test_on_gitea_the_workflows_token_pushes_and_says_what_it_lacks(repo, gitea):
    actions = Actions(repo, gitea)
    actions.project.add_issue("gcd is wrong", "")
    actions.comment(1, "git-bob solve", FIX, finish(), own_account=False)
    assert actions.project.read("git-bob/issue-1", "gcd.py") == FIXED
    assert re.search("No pull request could be opened.*GIT_BOB_TOKEN", actions.last_post(1))


def test_on_gitea_each_push_is_proved_in_one_comment(repo, gitea):
    actions = Actions(repo, gitea, "prove: {automatic: true}")
    project = actions.project
    check = """checks: ['python -c "from gcd import gcd; assert gcd(12, 18) == 6"']"""
    project.commit({".git-bob.yml": f"{check}\nprove: {{automatic: true}}"}, branch="main")
    project.commit({"more.py": "x = 1\n"}, branch="main", new_branch="topic")
    project.add_pull("topic", "WIP: Mend gcd")
    assert actions.serve("WIP: Mend gcd").outputs["verdict"] == "unverified"
    pushed = project.commit({"gcd.py": FIXED}, branch="topic")
    assert actions.serve(["synchronized", pushed]).outputs["verdict"] == "proven"
    (comment,) = project.api("maintainer", "GET", "/issues/1/comments")
    assert comment["body"].startswith("✅ **Failed before, passes now:**")


def test_on_gitea_a_push_is_reviewed_but_an_outsiders_code_is_not(repo, gitea):
    actions = Actions(repo, gitea, "review: {automatic: true}")
    project = actions.project
    project.commit({"gcd.py": FIXED}, branch="main", new_branch="topic")
    project.add_pull("topic", "WIP: Mend gcd")
    assert "is a draft" in actions.serve("WIP: Mend gcd").log
    project.api("maintainer", "PATCH", "/pulls/1", title="Mend gcd")
    pushed = project.commit({"more.py": "x = 1\n"}, branch="topic")
    assert actions.serve(["synchronized", pushed], finish()).outputs["outcome"] == "reviewed"

    gitea.api("visitor", "POST", f"/repos/{project.name}/forks", name="fork")
    change = {"content": "eA==", "branch": "main", "new_branch": "theirs"}
    gitea.api("visitor", "POST", "/repos/visitor/fork/contents/x.txt", **change)
    project.api("visitor", "POST", "/pulls", head="visitor:theirs", base="main", title="From a fork")
    project.api("owner", "PUT", "/actions/secrets/MODEL_KEY", data="a key")
    assert "carry no secrets" in actions.comment(2, "git-bob review", own_account=False).log
    assert "MODEL_KEY" not in actions.task["secrets"]

    # AGit: a pull request that a reader pushes into the repository itself.
    git(repo.checkout, "pull", "--quiet", "--unshallow")
    git(repo.checkout, "commit", "--allow-empty", "--message=Through AGit")
    address = gitea.url.replace("://", f"://visitor:{gitea.tokens['visitor']}@")
    git(repo.checkout, "push", f"{address}/{project.name}.git", "HEAD:refs/for/main/topic")
    forge = open_gitea(project.url, project.name, project.token)
    assert [forge.reader.pull_request(ThreadId(number)).fork for number in (1, 2, 3)] == [False, True, True]


def test_on_gitea_teams_that_write_are_told_from_teams_that_read(gitea):
    gitea.api("owner", "POST", "/orgs", username="institute")
    gitea.api("owner", "POST", "/orgs/institute/repos", name="shared", private=True, auto_init=True)

    def team(level, member):
        units = dict.fromkeys(("repo.code", "repo.issues", "repo.pulls"), level)
        fields = {"name": level, "permission": level, "units_map": units, "includes_all_repositories": True}
        members = f"/teams/{gitea.api('owner', 'POST', '/orgs/institute/teams', **fields)['id']}/members"
        gitea.api("owner", "PUT", f"{members}/{member}")
        return members

    def seen_with(level):
        gitea.api("owner", "PUT", "/repos/institute/shared/collaborators/git-bob", permission=level)
        forge = open_gitea(gitea.url, "institute/shared", gitea.tokens["git-bob"])
        return [forge.reader.permission(name) for name in ("visitor", "maintainer", "owner")]

    writers = team("write", "maintainer")
    assert seen_with("write") == ["none", "write", "write"]
    team("read", "visitor")
    for level in ("write", "admin"):
        with pytest.raises(ForgeError, match="whether visitor is in a team that may write"):
            seen_with(level)
    gitea.api("owner", "PUT", f"{writers}/git-bob")
    assert seen_with("admin") == ["none", "write", "admin"]


@pytest.mark.sandbox
def test_content_comes_from_git_lfs_and_goes_there(repo, gitea):
    actions = Actions(repo, gitea)
    project = actions.project
    project.commit({".gitattributes": "*.csv filter=lfs diff=lfs merge=lfs -text\n"})
    reading = "def test_rows():\n    assert open('rows.csv').read() == '1,2\\n'\n"
    project.commit({"rows.csv": "1,2\n", "test_rows.py": reading})
    assert project.read("main", "rows.csv").startswith("version https://git-lfs")
    project.add_issue("Add a table", "Please.")

    run = actions.comment(1, "git-bob solve", call("run", command="cat rows.csv rows.csv >more.csv"), finish())
    assert "2 passed, 0 failed" in run.log
    assert [file["filename"] for file in project.get("/pulls/2/files")] == ["more.csv"]
    assert project.read("git-bob/issue-1", "more.csv").startswith("version https://git-lfs")
    address = f"{gitea.url}/api/v1/repos/{project.name}/media/more.csv?ref=git-bob/issue-1"
    assert gitea.http.get(address, auth=("owner", gitea.tokens["owner"])).text == "1,2\n1,2\n"


@pytest.mark.sandbox
def test_on_gitea_from_a_report_through_red_ci_and_a_conflict_to_a_merge(repo, gitea, plain_pytest):
    actions = Actions(repo, gitea, "pull_requests: {repair_ci: 1}\n")
    project = actions.project
    project.commit({"gcd.py": FIXED, "CHANGES.md": "# Changes\n"}, branch="main")
    project.commit({"gcd.py": BUGGY}, branch="main", new_branch="quick")
    project.add_pull("quick")
    project.merge(1)
    project.add_issue("gcd is wrong", "gcd(12, 18) gives 12.")
    actions.comment(2, "git-bob reproduce", call("write_file", path="test_gcd.py", content=TEST), finish())
    assert re.search(r"The bug came with.*merged as \w+, from #1\.", actions.last_post(2))

    labels = [project.api("owner", "POST", "/labels", name=name, color="#00aabb")["id"] for name in ("git-bob", "bug")]
    project.api("maintainer", "POST", "/issues/2/labels", labels=labels[:1])
    assert actions.serve("label_updated", FIX, finish()).outputs["verdict"] == "proven"

    actions.runner.end(actions.runner.take(lambda context: context["event_name"] == "push"), "Error: no changelog")
    entry = call("write_file", path="CHANGES.md", content="# Changes\n- Mend gcd\n")
    assert actions.serve('"conclusion": "failure"', entry, finish()).outputs["outcome"] == "committed"
    project.api("maintainer", "POST", "/issues/2/labels", labels=labels[1:])
    assert actions.serve(["label_updated", '"name": "bug"']).outputs["outcome"] in ("ignored", "repeated")

    project.api("maintainer", "PATCH", "/pulls/3", assignees=["git-bob"])
    assert actions.serve('"action": "assigned"', finish()).outputs["outcome"] == "reviewed"

    inline = {"path": "CHANGES.md", "new_position": 2, "body": "Is that enough?"}
    review = project.api("maintainer", "POST", "/pulls/3/reviews", event="COMMENT", comments=[inline])
    (remark,) = project.get(f"/pulls/3/reviews/{review['id']}/comments")
    project.commit({"CHANGES.md": "# Changes\n- Add lcm\n"}, branch="main")
    actions.comment(3, "git-bob address the review", call("reply_to_thread", id=remark["id"], text="Yes."), finish())
    (thread,) = open_gitea(project.url, project.name, project.token).reader.review_threads(ThreadId(3))
    assert thread.posts[-1].body.startswith("Nothing was pushed.\n\n> Yes.")
    assert "conflicts with `main`" in actions.last_post(3)

    both = call("write_file", path="CHANGES.md", content="# Changes\n- Add lcm\n- Mend gcd\n")
    assert actions.comment(3, "git-bob update", both, finish()).outputs["verdict"] == "proven"
    protection = {"enable_status_check": True, "status_check_contexts": ["git-bob/verdict"]}
    project.api("owner", "POST", "/branch_protections", rule_name="main", **protection)
    project.merge(3)
    assert project.read("main", "gcd.py") == FIXED
