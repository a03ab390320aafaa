"""A real small model behind a real llama-server. It solves nothing, so what counts is an honest ending."""

import json

import pytest

from support.processes import free_port, serving

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def llama(cache, tmp_path_factory):
    port = free_port()
    command = [cache / "conda/bin/llama-server", "--model", cache / "small-model.gguf", "--host", "127.0.0.1"]
    command += ["--port", port, "--ctx-size", 8192, "--parallel", 1, "--n-predict", 80, "--seed", 1, "--threads", 1]
    # A request's own limit overrides --n-predict, so a grammar keeps the model from rambling on.
    command += ["--grammar", r"root ::= [^\x00]{1,200}"]
    with serving(command, f"http://127.0.0.1:{port}/health", tmp_path_factory.mktemp("llama") / "log"):
        yield f"http://127.0.0.1:{port}"


@pytest.mark.parametrize("prefix", ["custom", "openai", "anthropic"])
def test_a_solve_ends_in_an_honest_report(repo, llama, prefix):
    repo.configure("limits: {steps: 4, minutes: 20}")
    env = {"GIT_BOB_LLM_NAME": f"{prefix}:small", "OPENAI_API_KEY": "none", "ANTHROPIC_API_KEY": "none"}
    env |= {"CUSTOM_LLM_SERVER": f"{llama}/v1", "OPENAI_BASE_URL": f"{llama}/v1", "ANTHROPIC_BASE_URL": llama}
    run = repo.solve(env=env)
    (report,) = repo.posts
    print(report)
    records = [json.loads(line) for line in (repo.temp / "transcript.jsonl").read_text().splitlines()]
    replies = [record for record in records if record["type"] == "reply"]
    # Several replies show that the server also takes back the history that it is sent.
    assert len(replies) >= 2
    assert all(reply["usage"]["input"] for reply in replies)
    assert any(reply["text"] or reply["calls"] for reply in replies)
    assert not any(word in run.log + report for word in ("Traceback", "unexpected error", "rejected the request"))
    assert bool(repo.pull_requests) != ("No file was changed" in report)
    assert run.code == report.startswith("**Stopped.**")
