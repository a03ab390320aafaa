"""`Config` and its `git_utilities`, for plugins written for git-bob 0.28. They are fronts for the job's forge."""

import re
import secrets
from collections.abc import Callable
from pathlib import PurePosixPath

from git_bob.core.errors import BobError
from git_bob.core.forge import Change
from git_bob.core.job import Job
from git_bob.core.markdown import code
from git_bob.core.visible import visible
from git_bob.git.store import Store
from git_bob.publish import posts
from git_bob.publish.branches import new_commit
from git_bob.publish.sanitise import plain, safe
from git_bob.workspace.job_store import store_of


class GitUtilities:
    """The functions of 0.28, with its argument names and return values. Each takes the repository first."""

    def __init__(self, job: Job, job_for: Callable[[str], Job]) -> None:
        self._jobs = {job.request.repository.lower(): job}
        self._job_for = job_for

    def _job(self, repository: str) -> Job:
        if repository.lower() not in self._jobs:
            self._jobs[repository.lower()] = self._job_for(repository)
        return self._jobs[repository.lower()]

    def _tip(self, repository: str, branch: str | None) -> tuple[Store, str]:
        store = store_of(self._job(repository))
        return store, store.fetch(f"refs/heads/{branch or self.get_default_branch_name(repository)}")

    def add_comment_to_issue(self, repository: str, issue: int, comment: str) -> None:
        """Post a comment."""
        job = self._job(repository)
        if int(issue) == job.request.issue.number:
            job.reply(comment)
        else:
            job.forge.comment(int(issue), posts.signed(job, safe(comment), "note"))

    add_comment = add_comment_to_issue

    def get_conversation_on_issue(self, repository: str, issue: int) -> str:
        """The title, the text and all comments."""
        forge = self._job(repository).forge
        opening = forge.issue(int(issue))
        parts = [f"Issue Title: {opening.title}", f"Issue Body:\n{visible(opening.body)}"]
        parts += [f"Comment by {post.author}:\n{visible(post.body)}" for post in forge.comments(int(issue))]
        return "".join(f"{part}\n\n" for part in parts)

    def get_most_recent_comment_on_issue(self, repository: str, issue: int) -> tuple[str, str]:
        """Its author and text. In the job's own thread that is the request, whoever has commented since."""
        job = self._job(repository)
        if int(issue) == job.request.issue.number and job.request.post.id:
            return job.author, job.request.post.body
        comments = job.forge.comments(int(issue))
        newest = comments[-1] if comments else job.forge.issue(int(issue))
        return newest.author, newest.body

    def add_reaction_to_issue(self, repository: str, issue: int, reaction: str = "+1") -> None:
        """React to an issue's opening text."""
        self._job(repository).forge.react(int(issue), None, reaction)

    def create_issue(self, repository: str, title: str, description: str) -> int:
        """Open an issue, and give its number."""
        job = self._job(repository)
        return job.forge.create_issue(plain(title), posts.signed(job, safe(description), "note")).number

    def close_issue(self, repository: str, issue_number: int) -> None:
        """Close an issue."""
        self._job(repository).forge.close_issue(int(issue_number))

    def list_issues(self, repository: str, state: str = "open") -> dict[int, str]:
        """Titles by number, pull requests included."""
        return {issue.number: issue.title for issue in self._job(repository).forge.issues(state)}

    def list_repository_files(
        self, repository: str, branch_name: str | None = None, file_patterns: list[str] | None = None
    ) -> list[str]:
        """All paths, or those that hold one of the patterns as a substring."""
        store, tip = self._tip(repository, branch_name)
        return [
            path for path in store.paths(tip) if file_patterns is None or any(part in path for part in file_patterns)
        ]

    def get_default_branch_name(self, repository: str) -> str:
        """The default branch."""
        return self._job(repository).request.default_branch

    def get_diff_of_pull_request(self, repository: str, pull_request: int) -> str:
        """The diff against the merge base."""
        forge = self._job(repository).forge
        store, base = self._tip(repository, forge.pull_request(int(pull_request)).base_branch)
        head = store.fetch(forge.pull_ref(int(pull_request)))
        return store.patch(store.merge_base(base, head), head, "--find-renames").decode(errors="replace")

    def create_branch(self, repository: str, parent_branch: str | None = None) -> str:
        """Make a branch with a random name, and give that name."""
        _, tip = self._tip(repository, parent_branch)
        name = f"git-bob-mod-{secrets.token_hex(5)}"
        self._job(repository).forge.create_branch(name, tip)
        return name

    def write_file_in_branch(
        self,
        repository: str,
        branch_name: str,
        file_path: str,
        new_content: str | bytes,
        commit_message: str = "Update file",
    ) -> str:
        """Commit one file."""
        job, path = self._job(repository), str(PurePosixPath(file_path))
        store, tip = self._tip(repository, branch_name)
        data = new_content.encode() if isinstance(new_content, str) else new_content
        executable = store.git("ls-tree", tip, "--", f":(literal){path}").startswith(b"100755")
        blob = store.line("hash-object", "-w", "--stdin", stdin=data)
        tree = store.with_changes(tip, [Change(path, "100644", "100755" if executable else "100644", blob)])
        if path not in store.paths(tree):
            raise BobError(f"{code(file_path)} is not a path inside the repository.")
        if tree != store.tree_of(tip):
            job.forge.commit(new_commit(job, branch_name, False, tip, tree, plain(commit_message)))
        job.outcome.branch = branch_name
        return f"File {file_path} successfully created in repository {repository} branch {branch_name}."

    def send_pull_request(
        self, repository: str, source_branch: str, target_branch: str, title: str, description: str
    ) -> str:
        """Open a pull request. It may close the job's own issue, and no other."""
        job = self._job(repository)
        own = rf"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #{job.request.issue.number}\b"
        closes = f"\n\nCloses #{job.request.issue.number}." if re.search(own, description) else ""
        body = posts.signed(job, safe(re.sub(own, "", description)) + closes, "note")
        pull = job.forge.create_pull_request(source_branch, target_branch, plain(title), body, draft=False)
        job.outcome.pull_request = pull.url
        return f"Pull request created: {pull.url}"


class Config:
    """What 0.28 kept globally. It is filled in when a job begins."""

    llm_name: str | None = None
    repository: str | None = None
    issue: int | None = None
    git_utilities: GitUtilities | None = None
