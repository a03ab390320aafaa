"""The open issues with a label, and who stands behind that label."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from git_bob.forges.github_api import Api
from git_bob.forges.github_json import Json, moment

_LABELLED = """
query($owner: String!, $name: String!, $label: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    issues(first: 100, after: $after, states: OPEN, labels: [$label], orderBy: {field: CREATED_AT, direction: ASC}) {
      nodes {
        number lastEditedAt editor { login }
        closedByPullRequestsReferences(first: 20, includeClosedPrs: true) { nodes { headRefName isCrossRepository } }
        timelineItems(last: 100, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT]) {
          nodes {
            ... on LabeledEvent { createdAt actor { login } label { name } }
            ... on RenamedTitleEvent { createdAt actor { login } }
          }
        }
      }
      pageInfo { hasNextPage endCursor }
    }
  }
}"""


@dataclass(frozen=True)
class Labelled:
    """`vouching` is who last set the label, at `since`, and whoever edited later. `branches` would close the issue."""

    number: int
    vouching: tuple[str, ...]
    since: datetime | None
    branches: tuple[str, ...]


def labelled_issues(api: Api, label: str) -> Iterator[Labelled]:
    """Oldest first."""
    owner, _, name = api.repository.partition("/")
    after = None
    while True:
        data = api.graphql("list the issues|issues: read", _LABELLED, owner=owner, name=name, label=label, after=after)
        page = data["repository"]["issues"]
        for issue in page["nodes"]:
            pulls = issue["closedByPullRequestsReferences"]["nodes"]
            branches = tuple(pull["headRefName"] for pull in pulls if not pull["isCrossRepository"])
            yield Labelled(issue["number"], *_vouching(issue, label), branches)
        if not page["pageInfo"]["hasNextPage"]:
            return
        after = page["pageInfo"]["endCursor"]


def _vouching(issue: Json, label: str) -> tuple[tuple[str, ...], datetime | None]:
    events = issue["timelineItems"]["nodes"]
    labellings = [event for event in events if event.get("label", {}).get("name", "").lower() == label.lower()]
    if not labellings:
        return ("ghost",), None
    since = labellings[-1]["createdAt"]
    people = [labellings[-1]["actor"], *[issue["editor"]] * ((issue["lastEditedAt"] or "") > since)]
    people += [event["actor"] for event in events if "label" not in event and event["createdAt"] > since]
    return tuple((person or {}).get("login", "ghost") for person in people), moment(since)
