"""Reviews on Gitea and Forgejo. An inline conversation is all that any review has said about one line."""

import contextlib

from git_bob.core.errors import ForgeError
from git_bob.core.markdown import fenced
from git_bob.core.marker import is_marked
from git_bob.core.review import Anchor, NewReview
from git_bob.forges.fences import map_fences
from git_bob.forges.gitea_api import Api
from git_bob.forges.rest import Json, with_text


class Reviews:
    """The reviews of one pull request."""

    def __init__(self, api: Api, number: int) -> None:
        self.api, self.path = api, f"pulls/{number}/reviews"

    def submitted(self) -> list[Json]:
        """Oldest first."""
        return [item for item in self._all() if item["state"] not in ("PENDING", "REQUEST_REVIEW")]

    def _all(self) -> list[Json]:
        return sorted(self.api.pages("list the reviews", self.path), key=lambda item: item["id"])

    def comments_of(self, review: Json) -> list[Json]:
        """The inline comments of one review, oldest first. The server's own order changes from call to call."""
        if not review["comments_count"]:
            return []
        listed = self.api.get("list the review comments", f"{self.path}/{review['id']}/comments")
        return sorted(listed, key=lambda item: item["id"])

    def conversations(self) -> list[list[Json]]:
        """The inline comments, by their place."""
        places: dict[tuple[str, int, int], list[Json]] = {}
        comments = (item for review in self.submitted() for item in self.comments_of(review))
        for item in sorted(comments, key=lambda item: item["id"]):
            places.setdefault((item["path"], item["position"], item["original_position"]), []).append(item)
        return list(places.values())

    def create(self, review: NewReview) -> None:
        """Post a review."""
        comments = [
            {"path": anchor.path, "old_position" if anchor.deleted else "new_position": anchor.last}
            | {"body": _with_diff(anchor, body)}
            for anchor, body in review.comments
        ]
        self._submit("post the review", review.commit, review.body, comments)

    def reply(self, first: int, body: str) -> Json | None:
        """Add to a conversation, if it still exists. The API has no replies, but shows a line's comments together."""
        to = next((items[0] for items in self.conversations() if items[0]["id"] == first), None)
        if not to:
            return None
        place = {"path": to["path"], "new_position": to["position"], "old_position": to["original_position"]}
        return self.comments_of(self._submit("reply", "", "", [place | {"body": body}]))[-1]

    def _submit(self, doing: str, commit: str, body: str, comments: list[Json]) -> Json:
        earlier = {item["id"] for item in self._without_leftovers()}

        def applied() -> Json | None:
            new = (item for item in self._without_leftovers() if item["id"] not in earlier)
            same = (item for item in new if item["state"] == "COMMENT" and item["comments_count"] == len(comments))
            return with_text(same, "body", body)

        fields = {"event": "COMMENT", "commit_id": commit, "body": body, "comments": comments}
        try:
            return dict(self.api.write(doing, "POST", self.path, fields, applied))
        except ForgeError:
            with contextlib.suppress(ForgeError):
                self._without_leftovers()
            raise

    def _without_leftovers(self) -> list[Json]:
        """A request that broke off leaves its first comments pending, and the next review would publish them."""
        kept = []
        for review in self._all():
            pending = self.comments_of(review) if review["state"] == "PENDING" else []
            if pending and all(is_marked(item["body"]) for item in pending):
                self.api.write("remove an unfinished review", "DELETE", f"{self.path}/{review['id']}")
            elif review["state"] != "PENDING":
                kept.append(review)
        return kept


def _with_diff(anchor: Anchor, body: str) -> str:
    """These forges cannot apply a suggestion, and would show one as code without a word on what it is."""

    def change(label: str, content: str, source: str) -> str:
        if label != "suggestion":
            return source
        new = content.removesuffix("\n").split("\n") if content.strip() else []
        lines = [*(f"-{line}" for line in anchor.lines), *(f"+{line}" for line in new)]
        return "Suggested change:\n\n" + fenced("\n".join(lines), "diff")

    return map_fences(body, change)
