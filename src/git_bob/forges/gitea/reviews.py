"""Reviews on Gitea and Forgejo. An inline conversation is all that any review has said about one line."""

import contextlib

from git_bob.core.errors import ForgeError
from git_bob.core.marker import is_marked
from git_bob.core.review import Anchor, NewReview
from git_bob.core.threads import ThreadId
from git_bob.forges.gitea.api import Api
from git_bob.forges.gitea.markup import with_suggestions_as_diffs
from git_bob.forges.payloads import Json, find_item, find_text


class Reviews:
    """The reviews of one pull request."""

    def __init__(self, api: Api, thread: ThreadId) -> None:
        self._api = api
        self._path = f"pulls/{thread.number}/reviews"

    def submitted(self) -> list[Json]:
        """Get the submitted reviews, oldest first."""
        return [review for review in self._all() if review["state"] not in ("PENDING", "REQUEST_REVIEW")]

    def comments_of(self, review: Json) -> list[Json]:
        """Get the inline comments of one review, oldest first. The server's own order changes from call to call."""
        if not review["comments_count"]:
            return []
        return _oldest_first(self._api.get("list the review comments", f"{self._path}/{review['id']}/comments"))

    def conversations(self) -> list[list[Json]]:
        """Get the inline comments of all reviews, grouped by their line."""
        comments: list[Json] = []
        for review in self.submitted():
            comments += self.comments_of(review)
        by_line: dict[tuple[str, int, int], list[Json]] = {}
        for comment in _oldest_first(comments):
            line = (comment["path"], comment["position"], comment["original_position"])
            by_line.setdefault(line, []).append(comment)
        return list(by_line.values())

    def create(self, review: NewReview) -> None:
        """Post a review."""
        comments = [_inline_comment(anchor, body) for anchor, body in review.comments]
        self._submit("post the review", review.commit, review.body, comments)

    def reply(self, first_id: int, body: str) -> Json | None:
        """Add to a conversation, if it still exists. The API has no replies, but shows a line's comments together."""
        first_comments = [comments[0] for comments in self.conversations()]
        first = find_item(first_comments, id=first_id)
        if not first:
            return None
        comment = {
            "path": first["path"],
            "new_position": first["position"],
            "old_position": first["original_position"],
            "body": body,
        }
        review = self._submit("reply", commit="", body="", comments=[comment])
        return self.comments_of(review)[-1]

    def _all(self) -> list[Json]:
        return _oldest_first(self._api.pages("list the reviews", self._path))

    def _submit(self, action: str, commit: str, body: str, comments: list[Json]) -> Json:
        earlier_ids = {review["id"] for review in self._clear_unfinished()}

        def applied() -> Json | None:
            new = [review for review in self._clear_unfinished() if review["id"] not in earlier_ids]
            alike = [item for item in new if item["state"] == "COMMENT" and item["comments_count"] == len(comments)]
            return find_text(alike, "body", body)

        fields = {"event": "COMMENT", "commit_id": commit, "body": body, "comments": comments}
        try:
            return dict(self._api.write(action, "POST", self._path, fields, applied))
        except ForgeError:
            with contextlib.suppress(ForgeError):
                self._clear_unfinished()
            raise

    def _clear_unfinished(self) -> list[Json]:
        """Delete the bot's pending reviews, and give all reviews that are not pending.

        A request that broke off leaves its first comments pending, and the next review would publish them.
        """
        finished = []
        for review in self._all():
            if review["state"] != "PENDING":
                finished.append(review)
                continue
            comments = self.comments_of(review)
            if comments and all(is_marked(comment["body"]) for comment in comments):
                self._api.write("remove an unfinished review", "DELETE", f"{self._path}/{review['id']}")
        return finished


def _oldest_first(items: list[Json]) -> list[Json]:
    return sorted(items, key=lambda item: item["id"])


def _inline_comment(anchor: Anchor, body: str) -> Json:
    side = "old_position" if anchor.deleted else "new_position"
    return {"path": anchor.path, side: anchor.last, "body": with_suggestions_as_diffs(anchor, body)}
