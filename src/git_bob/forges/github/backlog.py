"""The open issues with a label, and who stands behind that label."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from git_bob.forges.github.api import READ_ISSUES, Api
from git_bob.forges.github.parsing import to_time
from git_bob.forges.payloads import Json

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
class LabelledIssue:
    """An open issue with the label.

    `responsible` is who last set the label, at `labelled_at`, and whoever edited the issue later. `branches` are
    those of this repository whose pull requests would close it.
    """

    number: int
    responsible: tuple[str, ...]
    labelled_at: datetime | None
    branches: tuple[str, ...]


def labelled_issues(api: Api, label: str) -> Iterator[LabelledIssue]:
    """Yield the open issues with a label, oldest first."""
    keys = ("repository", "issues")
    for issue in api.graphql_nodes("list the issues", _LABELLED, keys, needs=READ_ISSUES, label=label):
        yield _to_labelled_issue(issue, label)


def _to_labelled_issue(issue: Json, label: str) -> LabelledIssue:
    pulls = issue["closedByPullRequestsReferences"]["nodes"]
    branches = tuple(pull["headRefName"] for pull in pulls if not pull["isCrossRepository"])
    labelling = _last_labelling(issue, label)
    if labelling is None:
        return LabelledIssue(issue["number"], ("ghost",), None, branches)
    since = labelling["createdAt"]
    responsible = (_login(labelling["actor"]), *_editors_since(issue, since))
    return LabelledIssue(issue["number"], responsible, to_time(since), branches)


def _last_labelling(issue: Json, label: str) -> Json | None:
    events: list[Json] = issue["timelineItems"]["nodes"]
    for event in reversed(events):
        if event.get("label", {}).get("name", "").lower() == label.lower():
            return event
    return None


def _editors_since(issue: Json, since: str) -> list[str]:
    """Who changed the text or the title after a time. GitHub's times compare as strings."""
    editors = []
    if (issue["lastEditedAt"] or "") > since:
        editors.append(_login(issue["editor"]))
    for event in issue["timelineItems"]["nodes"]:
        is_rename = "label" not in event
        if is_rename and event["createdAt"] > since:
            editors.append(_login(event["actor"]))
    return editors


def _login(account: Json | None) -> str:
    if not account:
        return "ghost"
    return str(account.get("login", "ghost"))
