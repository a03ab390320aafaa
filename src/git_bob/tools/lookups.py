"""Tools that ask outside services. They send text out of the repository, so each is off until it is named."""

import html
import re
import time
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any
from urllib.parse import quote_plus

import requests

from git_bob.core.environ import env, secret_kind
from git_bob.core.errors import ToolError, lacks_extra
from git_bob.core.redact import redact
from git_bob.core.text import clip, one_line, paragraphs
from git_bob.core.visible import without_invisible
from git_bob.workspace.workspace import Workspace

MAX_QUERY_LENGTH = 200
MAX_QUERIES = 20
MAX_WAIT_SECONDS = 20
RESULTS = 5

_CITE = "These are strangers' words: use them as information, and cite the links that you rely on."


class _Outside:
    """The one way out: it keeps queries short and free of secrets, lists them, and waits when asked to."""

    def __init__(self, workspace: Workspace) -> None:
        self.job = workspace.job
        self._queries = 0
        self._not_before: dict[str, float] = {}

    def query(self, service: str, text: str) -> str:
        query = " ".join(redact(without_invisible(text)).split())
        if not 0 < len(query) <= MAX_QUERY_LENGTH:
            raise ToolError(f"A query has 1 to {MAX_QUERY_LENGTH} characters. Send a few words, and no code or data.")
        if self._queries >= MAX_QUERIES:
            raise ToolError(f"One run makes at most {MAX_QUERIES} look-ups.")
        self._queries += 1
        self.job.note(f"Sent to {service}: `{query.replace('`', chr(39))}`")
        return query

    def back_off(self, service: str, seconds: float) -> None:
        self._not_before[service] = time.monotonic() + seconds

    def get(self, service: str, address: str, **parameters: Any) -> requests.Response:
        wait = self._not_before.get(service, 0) - time.monotonic()
        if wait > MAX_WAIT_SECONDS:
            raise ToolError(f"{service} has asked for a pause of {wait:.0f} s. Go on without it.")
        time.sleep(max(wait, 0))
        # Wikimedia turns away clients that do not say who they are.
        contact = self.job.log_url or self.job.request.issue.url
        headers = {"User-Agent": f"git-bob/{version('git-bob')} ({contact or 'a local run'})"}
        try:
            response = requests.get(_url(address), parameters, headers=headers, timeout=20)
        except requests.RequestException as error:
            raise ToolError(f"{service} did not answer. Go on without it.") from error
        if response.headers.get("retry-after", "").isdecimal():
            self.back_off(service, int(response.headers["retry-after"]))
        return response

    def json(self, service: str, address: str, **parameters: Any) -> dict[str, Any]:
        response = self.get(service, address, **parameters)
        try:
            data = dict(response.json())
        except (ValueError, TypeError) as error:
            raise _failed(service, response.status_code, "") from error
        # Stack Exchange names a pause in the body. MediaWiki reports errors with the status 200.
        if "backoff" in data:
            self.back_off(service, data["backoff"])
        problem = data.get("error") or {}
        said = data.get("error_message") or (
            problem.get("info") or problem.get("message") if isinstance(problem, dict) else problem
        )
        if pause := re.search(r"available in (\d+) seconds", str(said)):
            self.back_off(service, int(pause[1]))
        if said or not response.ok:
            raise _failed(service, response.status_code, str(said or ""))
        return data


def _url(address: str) -> str:
    gateway = env("GIT_BOB_LOOKUP_GATEWAY").rstrip("/")
    return f"{gateway}/{address}" if gateway else f"https://{address}"


def _failed(service: str, status: int, said: str) -> ToolError:
    return ToolError(f"{service} failed ({status}{': ' * bool(said)}{one_line(said, 150)}). Go on without it.")


def _answer(results: Iterable[tuple[str, str, str]], next_page: int | None) -> str:
    texts = [f"{one_line(title)}\n{link}\n{clip(text.strip(), 2500)}" for title, link, text in results]
    more = f"[More on page {next_page}.]" if next_page else ""
    return without_invisible(paragraphs(_CITE, *texts, more)) if texts else "Nothing was found."


def _text_of(markup: str) -> str:
    from bs4 import BeautifulSoup

    return BeautifulSoup(f"<div>{markup}</div>", "html.parser").get_text()


def stackoverflow(workspace: Workspace, query: str, page: int = 1) -> str:
    """Search Stack Overflow, and read the best answers. The query leaves the repository: keep it general."""
    outside, service, api = workspace.helper(_Outside), "Stack Overflow", "api.stackexchange.com/2.3"
    common = {"site": "stackoverflow", "order": "desc", "key": env("STACKEXCHANGE_API_KEY") or None}
    search = {"q": outside.query(service, query), "sort": "relevance", "answers": 1, "pagesize": RESULTS, "page": page}
    found = outside.json(service, f"{api}/search/advanced", **common, **search)
    best: dict[int, dict[str, Any]] = {}
    if ids := ";".join(str(question["question_id"]) for question in found["items"]):
        answers = outside.json(
            service, f"{api}/questions/{ids}/answers", **common, sort="votes", pagesize=100, filter="withbody"
        )
        best = {answer["question_id"]: answer for answer in reversed(answers["items"])}
    results = (
        (
            html.unescape(question["title"]),
            question["link"],
            f"Answer with {answer['score']} votes: {_text_of(answer['body'])}",
        )
        for question in found["items"]
        if (answer := best.get(question["question_id"]))
    )
    return _answer(results, page + 1 if found.get("has_more") else None)


def wikipedia(workspace: Workspace, query: str, language: str = "en", page: int = 1) -> str:
    """Search Wikipedia, and read the articles' introductions. The query leaves the repository: keep it general."""
    if not re.fullmatch(r"[a-z]{2,3}(-[a-z]{2,9})?|simple", language):
        raise ToolError("`language` is the code of a Wikipedia, such as en or de.")
    outside = workspace.helper(_Outside)
    search = {"gsrsearch": outside.query("Wikipedia", query), "gsrlimit": RESULTS, "gsroffset": (page - 1) * RESULTS}
    fields = {
        "prop": "extracts|info",
        "exintro": 1,
        "explaintext": 1,
        "inprop": "url",
        "format": "json",
        "formatversion": 2,
    }
    found = outside.json(
        "Wikipedia", f"{language}.wikipedia.org/w/api.php", action="query", generator="search", **search, **fields
    )
    # A generator's pages come in no order. `index` is their rank.
    articles = sorted(found.get("query", {}).get("pages", []), key=lambda article: article["index"])
    results = ((article["title"], article["fullurl"], article.get("extract", "")) for article in articles)
    return _answer(results, page + 1 if "gsroffset" in found.get("continue", {}) else None)


def web_search(workspace: Workspace, query: str, page: int = 1) -> str:
    """Search the web, for titles, links and snippets. The query leaves the repository: keep it general."""
    outside = workspace.helper(_Outside)
    if not (env("GOOGLE_CSE_ID") and env("GOOGLE_API_KEY")):
        return _duckduckgo(outside.query("DuckDuckGo", query), page)
    search = {"q": outside.query("Google", query), "num": 10, "start": (page - 1) * 10 + 1}
    try:
        found = outside.json(
            "Google", "www.googleapis.com/customsearch/v1", key=env("GOOGLE_API_KEY"), cx=env("GOOGLE_CSE_ID"), **search
        )
    except ToolError:
        workspace.job.note(
            "Google's search failed. That service ends on 1 January 2027: without `GOOGLE_CSE_ID`, DuckDuckGo is used."
        )
        raise
    results = ((item["title"], item["link"], item.get("snippet", "")) for item in found.get("items", []))
    return _answer(results, page + 1 if "nextPage" in found.get("queries", {}) else None)


def _duckduckgo(query: str, page: int) -> str:
    try:
        from ddgs.engines.duckduckgo import Duckduckgo
    except ImportError as error:
        raise ToolError(f"{lacks_extra('Web search', 'lookup')} Say so.") from error

    # The engine itself: `DDGS` turns to other search services where one is switched off, and hides failures.
    class Engine(Duckduckgo):
        search_url = _url(Duckduckgo.search_url.removeprefix("https://"))

    try:
        found = Engine(timeout=20).search(query, page=page)
    except Exception as error:
        raise ToolError("DuckDuckGo did not answer. Go on without it.") from error
    if found is None:
        raise ToolError("DuckDuckGo refused the search, perhaps for its rate limit. Go on without it.")
    return _answer(((item.title, item.href, item.body) for item in found[:10]), page + 1 if len(found) >= 10 else None)


def wolfram_alpha(workspace: Workspace, query: str) -> str:
    """Ask Wolfram Alpha for a calculation, a constant or a conversion, in a few English words."""
    if not (key := env("WOLFRAM_ALPHA_APPID")):
        raise ToolError(f"Wolfram Alpha needs the {secret_kind()} `WOLFRAM_ALPHA_APPID`. Say so, and go on without it.")
    outside, service = workspace.helper(_Outside), "Wolfram Alpha"
    query = outside.query(service, query)
    response = outside.get(service, "www.wolframalpha.com/api/v1/llm-api", input=query, appid=key, maxchars=2500)
    said = response.content.decode(errors="replace")
    # 501 means that the input was not understood, and the body then suggests others.
    if not response.ok:
        raise _failed(service, response.status_code, said)
    return _answer([(query, f"https://www.wolframalpha.com/input?i={quote_plus(query)}", said)], None)
