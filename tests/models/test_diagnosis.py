"""What a provider's failure means, and what a person is told about it."""

import time
from email.utils import formatdate

import pytest

from git_bob.models.diagnosis import Cause, asked_wait, cause_of, explain
from git_bob.models.providers import ANTHROPIC, AZURE, CUSTOM
from git_bob.models.wire import Failure


@pytest.mark.parametrize(
    "status, body, cause",
    [
        (401, "Your credit balance is too low", Cause.KEY),
        (403, "Forbidden", Cause.KEY),
        (400, "API key not valid. Please pass a valid API key.", Cause.KEY),
        (402, "", Cause.QUOTA),
        (400, "Your credit balance is too low", Cause.QUOTA),
        (429, {"error": {"code": "insufficient_quota"}}, Cause.QUOTA),
        (429, "Slow down", Cause.RATE),
        (429, "Request too large for model x", Cause.RATE),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", Cause.CONTEXT),
        (500, "the request exceeds the available context size", Cause.CONTEXT),
        (413, "", Cause.CONTEXT),
        (400, "gemma does not support tools", Cause.NO_TOOLS),
        (500, "tools param requires --jinja flag", Cause.NO_TOOLS),
        (400, "image input is not supported", Cause.NO_IMAGES),
        (404, "", Cause.MODEL),
        (400, "The model `x` has been decommissioned", Cause.MODEL),
        (400, {"code": "content_filter"}, Cause.POLICY),
        (0, "the reply broke off", Cause.OUTAGE),
        (408, "", Cause.OUTAGE),
        (529, "Overloaded", Cause.OUTAGE),
        (400, "Something else", Cause.OTHER),
    ],
)
def test_the_cause_of_a_failure(status, body, cause):
    assert cause_of(Failure(status, body)) is cause


@pytest.mark.parametrize(
    "header, body, seconds",
    [
        ("7", "", 7),
        ("0", "", 0),
        ("1.5", {"retryDelay": "9s"}, 1.5),
        ("", {"retryDelay": "9s"}, 9),
        ("Wed, 21 Oct 2015 07:28:00 GMT", "", 0),
        ("soon", "", None),
        ("-1", "", None),
        ("", "", None),
    ],
)
def test_the_wait_that_a_provider_asks_for(header, body, seconds):
    assert asked_wait(Failure(429, body, {"retry-after": header})) == seconds


def test_a_wait_until_a_date():
    date = formatdate(time.time() + 100, usegmt=True)
    assert asked_wait(Failure(429, "", {"retry-after": date})) == pytest.approx(100, abs=10)


@pytest.mark.parametrize(
    "provider, status, body, said",
    [
        (ANTHROPIC, 401, "", "Anthropic refused the key (401). Check the"),
        (ANTHROPIC, 402, "", "Top up the account behind `ANTHROPIC_API_KEY`"),
        (ANTHROPIC, 429, "", "keeps limiting the rate of requests (429)"),
        (ANTHROPIC, 413, "", "does not fit into `m`"),
        (ANTHROPIC, 404, "", "does not know the model `m`"),
        (ANTHROPIC, 400, "content_filter", "declined to answer with `m` (content policy)"),
        (ANTHROPIC, 0, "", "Anthropic is not available. Ask again later"),
        (ANTHROPIC, 400, {"error": {"message": "bad\n`field`"}}, "It said: `bad 'field'`"),
        (CUSTOM, 0, "", "Check `CUSTOM_LLM_SERVER` too."),
        (AZURE, 404, "", "Azure takes the name of a deployment"),
    ],
)
def test_the_message_names_the_cause_and_the_cure(provider, status, body, said):
    assert said in explain(provider, "m", Failure(status, body))
