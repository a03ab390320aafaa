"""Working through labelled issues, and seeing what a run did."""

import json

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from support.act import ACTION, act, project_copy
from support.harness import FIX, FIXED, SOLVE
from support.model import Step, call, finish
from support.server import Response, Server


def labelled(repo, actor="maintainer", label="git-bob"):
    issue = repo.github.add_issue("gcd is wrong", "Mend it.")
    repo.github.label(issue, label, actor)
    return issue


def test_only_issues_that_a_writer_labelled_and_that_have_no_pull_request_are_listed(repo):
    first, _, solved, edited, last = (
        labelled(repo, actor) for actor in ("maintainer", "visitor", "owner", "owner", "owner")
    )
    labelled(repo, label="other")
    labelled(repo)["state"] = "closed"
    edited["edited"] = repo.github.now()
    repo.pull_request({"a": "a"}, f"git-bob/issue-{solved['number']}", body=f"Closes #{solved['number']}.")
    repo.pull_request({"a": "a"}, "git-bob/posing", fork=True, body=f"Closes #{last['number']}.")
    run = repo.run("backlog", "--label", "git-bob", "--cost", "5")
    assert json.loads(run.stdout) == {"include": [{"issue": issue["number"], "cost": 2.5} for issue in (first, last)]}


def test_more_issues_than_a_matrix_takes_come_in_pages(repo):
    numbers = [labelled(repo)["number"] for _ in range(300)]
    runs = [repo.run("backlog", "--label", "git-bob", "--after", after) for after in (0, numbers[255])]
    assert [[item["issue"] for item in json.loads(run.stdout)["include"]] for run in runs] == [
        numbers[:256],
        numbers[256:],
    ]
    assert f"44 more wait: run this again with `after` set to {numbers[255]}" in runs[0].log
    assert len(runs[0].api) == 4


def test_an_issues_own_job_checks_the_label_again_and_leaves_later_comments_out(repo):
    issue = labelled(repo)
    repo.github.add_comment(issue["number"], "PLANTED", "visitor")
    repo.model.play(*SOLVE)
    assert "PLANTED" not in repo.run("solve-issue", "octo/widgets", 2, "--label", "git-bob").model[0].text
    issue["labels"].append({"createdAt": repo.github.now(), "actor": {"login": "visitor"}})
    run = repo.run("solve-issue", "octo/widgets", 2, "--label", "git-bob")
    assert (run.code, run.model, "without write access" in run.log) == (1, [], True)


def test_a_share_of_the_cost_also_bounds_a_model_without_a_price(repo):
    repo.model.play(Step(calls=FIX.calls, tokens=70_000))
    assert repo.run("solve-issue", "octo/widgets", 1, "--cost", "0.1").code == 1
    assert "limit of 60,000 tokens" in repo.posts[0]


@pytest.mark.real
def test_the_backlog_workflow_turns_three_issues_into_three_pull_requests(repo, cache):
    numbers = [labelled(repo)["number"] for _ in range(3)]
    repo.run("init", "--backlog", "--action", ACTION, "--model", "custom:scripted")
    repo.model.play(*[FIX + finish()] * 3)
    (action := repo.folder / "action").mkdir()
    options = ["--local-repository", f"{ACTION}={project_copy(action)}", "-s", f"CUSTOM_LLM_SERVER={repo.model.url}"]
    options += ["-s", f"CUSTOM_API_KEY={repo.model.key}", "--input", "label=git-bob", "--input", "cost=3"]
    done = act(repo, cache, "workflow_dispatch", {"inputs": {"label": "git-bob", "cost": "3", "after": "0"}}, *options)
    assert done.returncode == 0
    assert sorted(pull["head"]["ref"] for pull in repo.pull_requests) == [f"git-bob/issue-{n}" for n in numbers]
    assert all(repo.git.read(pull["head"]["sha"], "gcd.py").decode() == FIXED for pull in repo.pull_requests)
    assert len(list((repo.folder / "artifacts").glob("git-bob-*/*.jsonl"))) == 3


def test_the_summary_shows_the_steps_and_show_prints_the_transcript(repo):
    run = repo.solve(call("read_file", path="nope"), *SOLVE)
    assert "  1  read_file nope  (failed)\n  2  edit_file gcd.py\n  3  finish Fix gcd\n" in run.summary
    with (repo.temp / "transcript.jsonl").open("a") as file:
        file.write('{"v": 1, "type": "rep')
    shown = repo.run("show", repo.temp / "transcript.jsonl").stdout
    assert "--- Step 2 ---\nCall: edit_file\n  path: gcd.py\n" in shown
    assert "read_file failed:\n    nope does not exist." in shown
    assert "is not a record of a git-bob transcript" in repo.run("show", "gcd.py").log


def test_model_and_tool_calls_are_spans(repo):
    spans, collector = [], Server()

    def collect(request):
        (resource,) = ExportTraceServiceRequest.FromString(request.data).resource_spans
        spans.extend(span for scope in resource.scope_spans for span in scope.spans)
        return Response(200, b"")

    collector.handle = collect
    repo.solve(call("read_file", path="nope"), FIX + finish(), env={"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url})
    collector.close()
    *children, root = spans
    tools = [f"execute_tool {name}" for name in ("read_file", "edit_file", "finish")]
    assert [span.name for span in spans] == [
        "chat scripted",
        tools[0],
        "chat scripted",
        *tools[1:],
        "invoke_agent git-bob",
    ]
    assert {span.parent_span_id for span in children} == {root.span_id}
    chat, failed = ({item.key: item.value for item in span.attributes} for span in spans[:2])
    assert (chat["gen_ai.usage.input_tokens"].int_value, chat["gen_ai.provider.name"].string_value) == (1000, "custom")
    assert failed["error.type"].string_value == "tool_error"
