"""Answers in the inline conversations of a pull request. Resolving them is left to people."""

from git_bob.core.errors import ForgeError
from git_bob.core.markdown import code
from git_bob.core.text import paragraphs
from git_bob.core.threads import ThreadId
from git_bob.publish.posts import Poster
from git_bob.publish.report import Report
from git_bob.publish.sanitise import quoted_words

MAX_REPLY_LENGTH = 2500


def post_replies(poster: Poster, pull: ThreadId, report: Report) -> None:
    """Post the model's answers, each below the program's word on whether its file has changed."""
    changed = {change.path for change in report.proposal.snapshot.changes}
    for reply in report.proposal.replies:
        if not report.commit:
            fact = "Nothing was pushed."
        elif reply.path in changed:
            fact = f"{report.commit[:12]} changes {code(reply.path)}."
        else:
            fact = f"{report.commit[:12]} leaves {code(reply.path)} as it is."
        words = quoted_words(reply.text, MAX_REPLY_LENGTH)
        try:
            poster.forge.comment(pull, poster.signed(paragraphs(fact, words), "note"), reply.review_thread)
        except ForgeError as error:
            report.notes.add(f"The answer on {code(reply.path)} could not be posted. {error} It was: {reply.text}")
