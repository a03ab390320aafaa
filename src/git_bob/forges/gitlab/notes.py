"""The discussions of a GitLab issue or merge request."""

import contextlib

from git_bob.core.errors import ForgeError
from git_bob.core.review import Anchor, NewReview
from git_bob.forges.gitlab_api import Api
from git_bob.forges.gitlab_json import is_public, thread_path
from git_bob.forges.gitlab_text import with_range, without_quick_actions
from git_bob.forges.rest import Json, with_text


class Notes:
    """The notes of one thread."""

    def __init__(self, api: Api, number: int) -> None:
        self.api, self.path = api, thread_path(number)
        self._seen: set[int] = set()

    def _listed(self) -> dict[str, list[Json]]:
        listed = self.api.pages("list the comments", f"{self.path}/discussions")
        public = {item["id"]: list(filter(is_public, item["notes"])) for item in listed}
        return {key: notes for key, notes in public.items() if notes}

    def discussions(self) -> dict[str, list[Json]]:
        """The notes that people wrote, by the id of their discussion."""
        found = self._listed()
        self._seen.update(note["id"] for notes in found.values() for note in notes)
        return found

    def versions(self) -> list[Json]:
        """What each push made of the merge request, newest first."""
        return list(self.api.get("list the merge request's versions", f"{self.path}/versions"))

    def add(self, body: str, reply_to: int | None = None) -> Json:
        """Add a note: to the discussion that begins with `reply_to`, if that still exists."""
        discussions = self.discussions() if reply_to else {}
        key = next((key for key, notes in discussions.items() if notes[0]["id"] == reply_to), None)
        return self._post("comment", f"discussions/{key}/notes" if key else "notes", body, {})

    def edit(self, note: int, body: str) -> None:
        """Replace a note's text."""
        self.api.write("edit a comment", "PUT", f"{self.path}/notes/{note}", {"body": without_quick_actions(body)})

    def review(self, review: NewReview) -> None:
        """A discussion per finding, then the summary. If one is refused, the earlier ones are taken back."""
        made = []
        try:
            commits = self._commits(review.commit) if review.comments else {}
            for anchor, body in review.comments:
                position = {"position": commits | _position(anchor)}
                made.append(self._post("post the review", "discussions", with_range(anchor, body), position))
            self._post("post the review", "notes", review.body, {})
        except ForgeError:
            for note in made:
                with contextlib.suppress(ForgeError):
                    self.api.write("take back a comment", "DELETE", f"{self.path}/notes/{note['id']}")
            raise

    def _commits(self, head: str) -> Json:
        version = next((item for item in self.versions() if item["head_commit_sha"] == head), None)
        if not version:
            raise ForgeError(f"GitLab has no diff of {head[:12]} to attach comments to.", 404)
        return {f"{name}_sha": version[f"{name}_commit_sha"] for name in ("base", "start", "head")}

    def _post(self, doing: str, path: str, body: str, more: Json) -> Json:
        body = without_quick_actions(body)

        def applied() -> Json | None:
            new = (note for notes in self._listed().values() for note in notes if note["id"] not in self._seen)
            return with_text(new, "body", body)

        made = self.api.write(doing, "POST", f"{self.path}/{path}", {"body": body, **more}, applied)
        note: Json = made["notes"][0] if "notes" in made else made
        self._seen.add(note["id"])
        return note


def _position(anchor: Anchor) -> Json:
    """An added line has only a new number, a removed one only an old one, and an unchanged one needs both."""
    old, new = (anchor.last, anchor.other_line) if anchor.deleted else (anchor.other_line, anchor.last)
    lines = {name: line for name, line in (("old_line", old), ("new_line", new)) if line}
    return {"position_type": "text", "old_path": anchor.old_path or anchor.path, "new_path": anchor.path, **lines}
