"""Against a real llama.cpp server, which `.ci/llama` starts. Its small model reads badly."""

import json
import os

import jsonschema
import pytest

from truthsift.data.errors import InputError
from truthsift.deploy.errors import ClusterError
from truthsift.pipeline.language_model.endpoint import Endpoint
from truthsift.pipeline.language_model.settings import LanguageModelSettings
from truthsift.scoring.language_model.kinds import LINK, SORT, STANCE, TRIAL, VALUE
from truthsift.scoring.language_model.requests import ChatRequest, Prompt

pytestmark = pytest.mark.llama
POSTS = [{"post": "The old bridge has collapsed"}, {"post": "Two people died at the bridge"}]


@pytest.fixture
def url(need, monkeypatch):
    need("TRUTHSIFT_TEST_LLAMA" in os.environ, "a llama.cpp server (make test-llama)")
    monkeypatch.setenv("TRUTHSIFT_LLM_KEY", os.environ["TRUTHSIFT_TEST_LLAMA_KEY"])
    return os.environ["TRUTHSIFT_TEST_LLAMA"]


def test_the_server_holds_the_model_to_each_form_of_schema(url):
    kinds = SORT, LINK, STANCE, VALUE
    requests = [ChatRequest(Prompt.of(kind, "m", "English"), POSTS, []) for kind in kinds]
    replies = list(Endpoint(LanguageModelSettings(model="m", url=url, parallel=2)).send(requests))
    assert len(replies) == len(kinds)
    for request, reply in replies:
        schema = request.body()["response_format"]["json_schema"]["schema"]
        jsonschema.validate(json.loads(reply.text), schema)
        assert request.tokens / 2 < reply.tokens < request.tokens * 1.2


def test_a_wrong_key_is_refused(url, session, monkeypatch):
    monkeypatch.setenv("TRUTHSIFT_LLM_KEY", "the-wrong-key")
    with pytest.raises(InputError, match="refuses the key"):
        session(url).ask(SORT, POSTS)


def test_the_server_cuts_off_a_reply_at_the_limit(url):
    endpoint = Endpoint(LanguageModelSettings(model="m", url=url, reply_tokens=3))
    ((_, reply),) = endpoint.send([ChatRequest(Prompt.of(VALUE, "m", "English"), POSTS, [])])
    assert "cut off" in reply.problem


def test_too_small_a_context_is_named(url, session):
    question = dict.fromkeys("abcdefghijkl", "1 2 " * 120)  # a token for each character
    with pytest.raises(ClusterError, match="context"):
        session(url).ask(TRIAL, [question])


def test_a_run_warns_that_the_small_model_reads_worse(url, truthsift, tmp_path):
    (posts := tmp_path / "posts.csv").write_text("text\nThe old bridge has collapsed\n")
    options = "--llm", url, "--llm-model", "small", "--effort", "normal"
    done = truthsift("run", posts, "--out", tmp_path / "out", *options)
    assert done.returncode == 0, done.stderr
    assert "small reads worse than the shipped reader" in done.stderr
    record = json.loads((tmp_path / "out/run.json").read_text())["language_model"]
    assert record["trial"]["cases"] == 20
    assert record["tokens"] > 1000
