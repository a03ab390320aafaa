"""What every forge's adapter must do: on the stand-ins for GitHub and GitLab, and on a real Gitea."""

import pytest
import requests
from github import Auth

from git_bob.core.errors import ForgeError
from git_bob.core.review import Anchor, NewReview
from git_bob.forges import retry
from git_bob.forges.gitea import Gitea
from git_bob.forges.github import GitHub
from git_bob.forges.gitlab import GitLab
from git_bob.tools.links import addresses
from support import github as hub
from support import gitlab as lab
from support.harness import NO_WAY_OUT

OLD, NEW = {"a.txt": "one\ntwo\nthree\n"}, {"a.txt": "zero\none\nthree\n"}
ADDED = Anchor("a.txt", 1, 1, ("zero",), inline=True)
KEPT = Anchor("a.txt", 1, 2, ("zero", "one"), inline=True, other_line=1)
DELETED = Anchor("a.txt", 2, 2, ("two",), deleted=True, inline=True)


class OnGitHub:
    name, token, bot = hub.NAME, hub.PERSONAL_TOKEN, "machine-user"

    def __init__(self, request):
        self.server = request.getfixturevalue("github")
        self.server.public = True
        self.server.repo.commit("main", OLD)
        request.getfixturevalue("monkeypatch").setenv("GITHUB_SERVER_URL", self.server.url)
        request.getfixturevalue("monkeypatch").setenv("GITHUB_API_URL", self.server.api)

    def connect(self, token):
        return GitHub(self.name, Auth.Token(token))

    def issue(self, title, body=""):
        return self.server.add_issue(title, body)["number"]

    def comment(self, number, body):
        self.server.add_comment(number, body)

    def branch(self, name):
        return self.server.repo.commit(name, NEW, parent="main")

    def fail(self, commit):
        self.server.add_failed_job(commit, "tests", "it broke")

    def attach(self, data):
        return self.issue("Data", f"[data]({self.server.upload(data, 'data.csv')})")


class OnGitLab(OnGitHub):
    name, token, bot = lab.NAME, lab.TOKEN, lab.BOT

    def __init__(self, request):
        self.server = request.getfixturevalue("gitlab")
        self.server.repo.commit("main", OLD)

    def connect(self, token):
        return GitLab(self.server.url, self.name, token)

    def issue(self, title, body=""):
        return self.server.add_issue(title, body)["iid"]

    def comment(self, number, body):
        self.server.add_note(self.server.threads["issues"][number - 1], body)

    def attach(self, data):
        return self.issue("Data", f"[data]({self.server.upload('data.csv', data)})")


class OnGitea:
    bot = "git-bob"

    def __init__(self, request):
        self.server = request.getfixturevalue("gitea").project(OLD)
        self.name, self.token = self.server.name, self.server.token

    def connect(self, token):
        return Gitea(self.server.url, self.name, token)

    def issue(self, title, body=""):
        return self.server.add_issue(title, body)["number"]

    def comment(self, number, body):
        self.server.add_comment(number, body)

    def branch(self, name):
        return self.server.commit(NEW, branch="main", new_branch=name)

    def fail(self, commit):
        for context, state in (("lint", "failure"), ("lint", "success"), ("tests", "failure")):
            self.server.api(
                "owner", "POST", f"/statuses/{commit}", context=context, state=state, description="it broke"
            )

    def attach(self, data):
        number = self.issue("Data")
        self.server.api("visitor", "POST", f"/issues/{number}/assets", upload={"attachment": ("data.csv", data)})
        return number


@pytest.fixture(
    params=[
        pytest.param(OnGitHub, id="github"),
        pytest.param(OnGitLab, id="gitlab"),
        pytest.param(OnGitea, id="gitea", marks=pytest.mark.real),
    ]
)
def world(request, monkeypatch):
    for name, value in NO_WAY_OUT.items():
        monkeypatch.setenv(name, value)
        monkeypatch.setenv(name.lower(), value)
    monkeypatch.setattr(retry, "PAUSES", (0, 0, 0))
    return request.param(request)


@pytest.fixture
def forge(world):
    return world.connect(world.token)


@pytest.fixture(params=["answered", "lost"])
def replies(request, forge, monkeypatch):
    """With `lost`, the adapter's every other POST is applied, and its reply never arrives."""
    send, lost = requests.Session.send, []

    def losing(session, prepared, **options):
        response = send(session, prepared, **options)
        ours = not prepared.headers.get("Authorization", "").startswith("Basic")
        if ours and prepared.method == "POST" and (prepared.url, prepared.body) not in lost:
            lost.append((prepared.url, prepared.body))
            raise requests.ConnectionError
        return response

    if request.param == "lost":
        monkeypatch.setattr(requests.Session, "send", losing)
    yield
    assert bool(lost) == (request.param == "lost")


def test_accounts_and_errors(world, forge):
    assert [forge.permission(name) for name in ("owner", "maintainer", "stranger")] == ["admin", "write", "none"]
    assert forge.permission("visitor") in ("read", "none")
    assert (forge.is_me(world.bot), forge.is_me("maintainer"), forge.default_branch()) == (True, False, "main")
    assert "may write" in forge.check_token()
    assert forge.issues("all") == []
    with pytest.raises(ForgeError, match=r"show #99 \(404") as missing:
        forge.issue(99)
    assert missing.value.status == 404
    with pytest.raises(ForgeError, match=r"\(401.*Check the .*(TOKEN|API_KEY)"):
        world.connect("0" * 40).default_branch()


def test_issues_and_comments_are_written_once(world, forge, replies):
    number = world.issue("Parent", "Text")
    issue = forge.issue(number)
    assert (issue.title, issue.body, issue.author, issue.role) == ("Parent", "Text", "visitor", "outsider")
    assert (issue.is_pull, forge.reference(number)) == (False, f"#{number}")
    world.comment(number, "Asked")
    (asked,) = forge.comments(number)
    assert asked.role in ("member", "collaborator")
    for post in (asked, asked, None):
        forge.react(number, post, "eyes")
    forge.edit_comment(number, forge.comment(number, "Working"), "Done")
    assert [(post.author, post.body) for post in forge.comments(number)] == [
        ("maintainer", "Asked"),
        (world.bot, "Done"),
    ]

    child = forge.create_issue("Child", "Part")
    forge.add_sub_issue(number, child)
    forge.close_issue(child.number)
    titles = {state: [item.title for item in forge.issues(state)] for state in ("open", "closed")}
    assert titles == {"open": ["Parent"], "closed": ["Child"]}


def test_a_pull_request_and_its_review_are_written_once(world, forge, replies):
    issue, head = world.issue("Not the pull request"), world.branch("topic/x")
    forge.create_branch("topic/copy", head)
    assert forge.open_pull_request_from("topic/copy") is None
    pull = forge.create_pull_request("topic/copy", "main", "Title", "Body", draft=True)
    assert (pull.title, pull.draft, pull.fork, pull.head_commit) == ("Title", True, False, head)
    assert pull.number != issue
    assert forge.issue(pull.number).is_pull
    assert int(forge.link(pull.url).rest) == pull.number
    forge.update_pull_request(pull, "Better", "More", draft=False)
    forge.request_review(pull.number, "maintainer")
    pull = forge.open_pull_request_from("topic/copy")
    assert (pull.title, pull.body, pull.draft, pull.head_branch) == ("Better", "More", False, "topic/copy")
    assert forge.pull_request(pull.number).base_branch == "main"

    findings = [(ADDED, "added"), (KEPT, "kept"), (DELETED, "deleted")]
    forge.create_review(pull.number, NewReview(head, "", "Summary", findings))
    first = forge.review_threads(pull.number)[0].posts[0]
    forge.edit_comment(pull.number, forge.comment(pull.number, "Working", first.id), "reply")
    threads = [(item.line, item.resolved, *(p.body for p in item.posts)) for item in forge.review_threads(pull.number)]
    assert threads == [(1, False, "added", "reply"), (2, False, "kept"), (2, False, "deleted")]
    assert [post.body for post in (*forge.comments(pull.number), *forge.reviews(pull.number))] == ["Summary"]


def test_lists_of_more_than_a_hundred(world, forge):
    numbers = [world.issue(f"Issue {index}") for index in range(105)]
    for index in range(105):
        world.comment(numbers[0], f"Comment {index}")
    assert sorted(issue.number for issue in forge.issues("open")) == numbers
    assert [post.body for post in forge.comments(numbers[0])] == [f"Comment {index}" for index in range(105)]
    first, second = ({issue.number for issue in forge.find_issues("", "open", page)} for page in (1, 2))
    assert first
    assert second
    assert first.isdisjoint(second)


def test_uploads_links_and_failed_jobs(world, forge):
    number = world.attach(b"a,b\n")
    (url,) = addresses(forge.issue(number).body)
    assert forge.attachment(forge.link(url), number) == b"a,b\n"
    assert forge.link(url.replace("127.0.0.1", "127.0.0.1.example.invalid")) is None

    head = world.branch("topic")
    link = forge.link(forge.file_url(head, "a b/c.png"))
    assert (link.kind, link.repository, link.rest) == ("file", world.name, f"{head}/a b/c.png")
    assert forge.failed_jobs(head) == []
    world.fail(head)
    assert [(job.name, job.log) for job in forge.failed_jobs(head)] == [("tests", "it broke")]
    assert (forge.file("topic", "a.txt").decode(), forge.file("topic", "b.txt")) == (NEW["a.txt"], None)
    # The stand-in for GitHub is public here, and knows no missing refs.
    if type(world) is not OnGitHub:
        assert forge.file("no-such-branch", "a.txt") is None
        with pytest.raises(ForgeError, match="is private"):
            forge.public_neighbour(world.name)
