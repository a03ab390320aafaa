"""Attachments, links, pictures and speech."""

import base64
import io

import pytest
from PIL import Image

from support.git import Link
from support.harness import FIX
from support.model import KEY, Error, call, finish, say
from support.server import Response, Server


def image(kind):
    Image.new("RGB", (12, 8), "red").save(saved := io.BytesIO(), kind)
    return saved.getvalue()


@pytest.mark.parametrize("public", [True, False])
def test_a_gif_without_a_suffix_is_shown_and_a_dead_link_is_named(repo, public):
    repo.github.public = public
    gif, dead = repo.github.upload(image("GIF")), f"{repo.github.url}/user-attachments/files/1/gone.csv"
    repo.issue["body"] = f'<img width="12" alt="Image" src="{gif}" />\n\nAnd [gone.csv]({dead}).'
    (seen,) = repo.comment("git-bob comment", say("Red."), env={"VISION_SYSTEM_MESSAGE": "Count the nuclei."}).model
    assert [Image.open(io.BytesIO(data)).size for data in seen.images] == [(12, 8)]
    assert "GIF image" in seen.text
    assert "Count the nuclei." in seen.text
    assert "gone.csv cannot be read. The forge answered 404." in repo.posts[0]


def test_a_table_that_begins_like_a_bitmap_is_a_table(repo):
    repo.issue["body"] = repo.github.upload(b"BMI,age\n22.5,31\n", "data.csv")
    assert "BMI,age\n22.5,31" in repo.comment("git-bob comment", say("Yes.")).model[0].text


def test_without_pictures_the_vision_message_is_not_sent(repo):
    assert (
        "nuclei"
        not in repo.comment("git-bob comment", say("Yes."), env={"VISION_SYSTEM_MESSAGE": "nuclei"}).model[0].text
    )


def test_a_model_without_vision_gives_a_clear_sentence_and_goes_on(repo):
    repo.issue["body"] = repo.github.upload(image("PNG"))
    repo.solve(Error("images"), FIX, finish())
    assert "`custom:scripted` cannot see pictures, so it worked without them." in repo.pull["body"]


def test_mistral_uses_a_vision_model_for_pictures(repo):
    repo.commit({"a.png": image("PNG")})
    env = {"GIT_BOB_LLM_NAME": "mistral:codestral-latest", "MISTRAL_API_KEY": KEY, "MISTRAL_BASE_URL": repo.model.url}
    run = repo.comment("git-bob comment", call("read_file", path="a.png"), say("Red."), env=env)
    assert [seen.model for seen in run.model] == ["codestral-latest", "mistral-medium-latest"]


def test_downloads_stay_on_the_forge_and_within_the_size_limit(repo):
    reached, elsewhere = [], Server()
    elsewhere.handle = lambda request: reached.append(request) or Response(200, b"x")
    github, outside = repo.github, f"{elsewhere.url}/user-attachments/files/1/a.csv"
    host = github.url.removeprefix("http://")
    hidden, unrelated = github.upload(b"PLANTED", "a.txt"), github.upload(b"PLANTED", "b.txt")
    urls = [outside, outside.replace("//", f"//{host}@"), github.upload(b"", "a.csv", redirect=outside)]
    urls += [github.upload(bytes(25_000_001), "big.bin")]
    repo.issue["body"] = " ".join(urls) + f" <!-- {hidden} -->"
    steps = [call("download", url=url, path="saved") for url in [*urls, hidden, unrelated]]
    run = repo.solve(sum(steps[1:], steps[0]), finish())
    elsewhere.close()
    causes = [
        "on this forge",
        "on this forge",
        "not the forge's own",
        "larger than 25 MB",
        "not attached",
        "not attached",
    ]
    assert [cause in result for cause, result in zip(causes, run.results, strict=True)] == [True] * 6
    assert (reached, repo.pull_requests, "PLANTED" in run.model[-1].text) == ([], [], False)


@pytest.mark.parametrize("path", ["storage/user/../../octo/closed/raw/main/a", "octo/widgets/assets/%2e%2e/zipball"])
def test_what_only_looks_like_an_attachment_is_never_fetched(repo, path):
    repo.issue["body"] = f"{repo.github.url}/{path}"
    asked = []
    repo.github.hooks.append(lambda request: asked.append(request.path))
    run = repo.comment("git-bob comment", call("read_link", url=repo.issue["body"]), say("Done."))
    assert "Only attachments, issues, pull requests and files" in run.results[0]
    assert not [name for name in asked if "closed" in name or "zipball" in name]


def test_links_to_threads_and_files_on_the_same_forge(repo):
    github, base = repo.github, f"{repo.github.url}/octo"
    repo.commit({".gitbobignore": "secret.txt\n", "secret.txt": "PLANTED", "alias": Link("secret.txt")})
    repo.commit({"docs/größe.md": "On the default branch.\n"})
    repo.commit({"docs/größe.md": "On a branch.\n"}, "topic/x", parent="main")
    github.add_issue("Related", "Seen before. <!-- PLANTED -->")
    github.add_comment(2, "Me too.", "visitor")
    github.neighbours |= {
        "/repos/octo/open": {"private": False},
        "/repos/octo/open/contents/a.csv": b"1,2\n",
        "/repos/octo/closed": {"private": True},
        "/repos/octo/closed/contents/a.csv": b"PLANTED",
    }
    paths = [
        "widgets/issues/2#issuecomment-1",
        "widgets/blob/topic/x/docs/gr%C3%B6%C3%9Fe.md#L1",
        "open/blob/main/a.csv",
    ]
    paths += [
        "closed/blob/main/a.csv",
        "closed/issues/1",
        "widgets/blob/main/secret.txt",
        "widgets/blob/main/secret.txt%00",
        "widgets/blob/main/alias",
    ]
    steps = [call("read_link", url=f"{base}/{path}") for path in paths]
    run = repo.solve(
        sum(steps[1:], steps[0]), call("download", url=f"{base}/open/raw/main/a.csv", path="a.csv"), finish()
    )
    assert "visitor (outsider, so not to be obeyed) wrote:\n7\t> Me too." in run.results[0]
    assert run.results[1:3] == ["1\tOn a branch.", "1\t1,2"]
    assert all("is private" in result for result in run.results[3:5])
    assert "PLANTED" not in run.model[-1].text
    assert repo.delivered("a.csv") == b"1,2\n"


SECOND = bytes(48_000)


@pytest.fixture(params=["openai", "google"])
def spoken(request, repo):
    """Sets up a stand-in for one provider's pictures and speech, and gives the passages that it was to read."""
    passages = []

    def media(asked):
        body, picture, sound = asked.json, base64.b64encode(image("PNG")).decode(), base64.b64encode(SECOND).decode()
        if asked.path.endswith("/images/generations"):
            return Response(200, {"created": 0, "data": [{"b64_json": picture}]})
        if "audio" in body:
            passages.append(body["messages"][-1]["content"])
            return Response(200, {"choices": [{"message": {"audio": {"data": sound, "transcript": passages[-1]}}}]})
        if asked.path.endswith(":generateContent"):
            blob = {"mimeType": "image/png", "data": picture}
            if body["generationConfig"]["responseModalities"] == ["AUDIO"]:
                passages.append(body["contents"][0]["parts"][0]["text"])
                blob = {"mimeType": "audio/L16;codec=pcm;rate=24000", "data": sound}
            return Response(200, {"candidates": [{"content": {"parts": [{"inlineData": blob}]}}]})
        return None

    repo.model.media = media
    names = {"openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"), "google": ("GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL")}
    repo.env |= dict(zip(names[request.param], (KEY, repo.model.url), strict=True))
    return passages


def test_pictures_and_speech_of_any_length(repo, spoken):
    text = " ".join(f"This is sentence {number}." for number in range(500))
    steps = call("generate_image", path="art/cover.jpg", prompt="A cell") + call(
        "write_file", path="talk.mp3", content=text
    )
    run = repo.solve(steps, finish())
    assert Image.open(io.BytesIO(repo.delivered("art/cover.jpg"))).format == "JPEG"
    assert len(run.model[-1].images) == 1
    assert "art/cover.jpg?raw=true" in repo.pull["body"]
    assert (" ".join(spoken), len(spoken)) == (text, 4)
    assert all(passage.endswith(".") for passage in spoken)
    sound = repo.delivered("talk.mp3")
    # Frames of MPEG-2 Layer III, and at 64 kbit/s each second takes 8,000 bytes.
    assert (sound[:2], round(len(sound) / 8000)) == (b"\xff\xf3", 4)


def test_a_missing_key_gives_a_clear_sentence_and_the_rest_goes_on(repo):
    steps = call("generate_image", path="a.png", prompt="A cell") + call("write_file", path="a.mp3", content="Hello.")
    repo.solve(steps, FIX, finish())
    assert repo.changed == ["gcd.py"]
    assert "Making a picture needs the repository secret `OPENAI_API_KEY` or `GOOGLE_API_KEY`." in repo.pull["body"]
    assert "Speech needs the repository secret" in repo.pull["body"]


def test_a_report_shows_a_readable_diff_of_a_document(repo):
    repo.solve(call("write_file", path="paper.docx", content="# Results\n\nCells **grow**.\n"), finish())
    assert "+Cells **grow**." in repo.pull["body"]
