"""The discussions of a GitLab issue or merge request."""

import contextlib

from git_bob.core.errors import ForgeError
from git_bob.core.review import Anchor, NewReview
from git_bob.core.threads import ThreadId
from git_bob.forges.gitlab.api import Api
from git_bob.forges.gitlab.markup import with_suggestion_range, without_quick_actions
from git_bob.forges.gitlab.parsing import is_public, thread_path
from git_bob.forges.payloads import Json, find_item, find_text


class Notes:
    """The notes of one thread."""

    def __init__(self, api: Api, thread: ThreadId) -> None:
        self._api = api
        self._path = thread_path(thread)
        # The notes that were listed or posted. After a lost reply, one of these is not the new note.
        self._known: set[int] = set()

    def discussions(self) -> dict[str, list[Json]]:
        """Get the public notes that people wrote, by the id of their discussion."""
        discussions = self._fetch_discussions()
        for notes in discussions.values():
            self._known.update(note["id"] for note in notes)
        return discussions

    def versions(self) -> list[Json]:
        """Get what each push made of the merge request, newest first."""
        return list(self._api.get("list the merge request's versions", f"{self._path}/versions"))

    def add(self, body: str, reply_to: int | None = None) -> Json:
        """Add a note: to the discussion that begins with `reply_to`, if that still exists."""
        discussion_id = self._discussion_of(reply_to) if reply_to else None
        if discussion_id:
            return self._post("comment", f"discussions/{discussion_id}/notes", body)
        return self._post("comment", "notes", body)

    def add_review(self, review: NewReview) -> None:
        """Add a discussion per finding, then the summary. If one is refused, the earlier ones are taken back."""
        commits = self._diff_commits(review.commit) if review.comments else {}
        posted = []
        try:
            for anchor, body in review.comments:
                text = with_suggestion_range(anchor, body)
                posted.append(self._post("post the review", "discussions", text, commits | _position(anchor)))
            self._post("post the review", "notes", review.body)
        except ForgeError:
            for note in posted:
                with contextlib.suppress(ForgeError):
                    self._api.write("take back a comment", "DELETE", f"{self._path}/notes/{note['id']}")
            raise

    def resolve(self, first_id: int) -> None:
        """Resolve the discussion that begins with a note."""
        discussion_id = self._discussion_of(first_id)
        if not discussion_id:
            raise ForgeError("GitLab has no such discussion.", 404)
        self._api.write("resolve a discussion", "PUT", f"{self._path}/discussions/{discussion_id}", {"resolved": True})

    def _discussion_of(self, first_id: int) -> str | None:
        """Get the id of the discussion that begins with a note."""
        for discussion_id, notes in self.discussions().items():
            if notes[0]["id"] == first_id:
                return discussion_id
        return None

    def _fetch_discussions(self) -> dict[str, list[Json]]:
        discussions = {}
        for discussion in self._api.pages("list the comments", f"{self._path}/discussions"):
            notes = [note for note in discussion["notes"] if is_public(note)]
            if notes:
                discussions[discussion["id"]] = notes
        return discussions

    def _diff_commits(self, head: str) -> Json:
        """The three commits by which a position names the diff of a head."""
        version = find_item(self.versions(), head_commit_sha=head)
        if not version:
            raise ForgeError(f"GitLab has no diff of {head[:12]} to attach comments to.", 404)
        return {
            "base_sha": version["base_commit_sha"],
            "start_sha": version["start_commit_sha"],
            "head_sha": version["head_commit_sha"],
        }

    def _post(self, action: str, path: str, body: str, position: Json | None = None) -> Json:
        fields: Json = {"body": without_quick_actions(body)}
        if position:
            fields["position"] = position

        def applied() -> Json | None:
            new: list[Json] = []
            for notes in self._fetch_discussions().values():
                new += [note for note in notes if note["id"] not in self._known]
            return find_text(new, "body", fields["body"])

        created = self._api.write(action, "POST", f"{self._path}/{path}", fields, applied)
        # A new discussion comes back with its note inside.
        note: Json = created["notes"][0] if "notes" in created else created
        self._known.add(note["id"])
        return note


def _position(anchor: Anchor) -> Json:
    """Where a comment goes. An added line has only a new number, a removed one only an old one, and others both."""
    old_line = anchor.last if anchor.deleted else anchor.other_line
    new_line = anchor.other_line if anchor.deleted else anchor.last
    position: Json = {"position_type": "text", "old_path": anchor.old_path or anchor.path, "new_path": anchor.path}
    if old_line:
        position["old_line"] = old_line
    if new_line:
        position["new_line"] = new_line
    return position
