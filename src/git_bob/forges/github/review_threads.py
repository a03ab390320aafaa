"""Whether inline conversations on GitHub are resolved. Only GraphQL knows that."""

from collections.abc import Iterator

from git_bob.core.errors import ForgeError
from git_bob.core.threads import ThreadId
from git_bob.forges.github.api import WRITE_CONTENTS, Api
from git_bob.forges.payloads import Json

_LIST = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
    pageInfo { hasNextPage endCursor }
  } } }
}"""
_RESOLVE = "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { clientMutationId } }"


def resolved(api: Api, thread: ThreadId) -> set[int]:
    """The ids of the first comments of resolved conversations."""
    return {first_id for first_id, node in _conversations(api, thread) if node["isResolved"]}


def resolve(api: Api, thread: ThreadId, review_thread: int) -> None:
    """Resolve the conversation that begins with a comment."""
    for first_id, node in _conversations(api, thread):
        if first_id == review_thread:
            api.graphql("resolve a conversation", _RESOLVE, needs=WRITE_CONTENTS, id=node["id"])
            return
    raise ForgeError("GitHub has no such conversation.", 404)


def _conversations(api: Api, thread: ThreadId) -> Iterator[tuple[int, Json]]:
    keys = ("repository", "pullRequest", "reviewThreads")
    for node in api.graphql_nodes("list review threads", _LIST, keys, number=thread.number):
        for first in node["comments"]["nodes"]:
            yield int(first["fullDatabaseId"]), node
