"""Sends requests to an OpenAI-compatible endpoint, side by side and within its limits."""

import os
import time
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from email.utils import mktime_tz, parsedate_tz
from itertools import count
from typing import Any

import anyio
import openai
from anyio.from_thread import start_blocking_portal

from ...data.errors import InputError
from ...deploy.errors import ClusterError
from ...scoring.language_model.requests import ChatRequest
from .replies import Reply, read_reply
from .settings import KEY_VARIABLE, LanguageModelSettings

_PATH = "/chat/completions"
_ATTEMPTS = 3
_ATTEMPTS_WHEN_BUSY = 9  # the pauses, doubled each time, then outlast a limit per minute
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 600  # seconds
_BUSY, _MAY_PASS = (429, 503), (408, 409, 500, 502, 504, 529)
_OF_ONE_REQUEST = (400, 413, 422)  # such as a post that a content filter stops
_HEADERS = ("host", "accept", "content-type", "content-length", "user-agent")
_SHORTEST_SECRET = 6  # a shorter key is a placeholder, and may be part of any word


class EndpointError(ClusterError):
    """Like a cluster's faults it may pass, so a batch job is tried again."""


class Endpoint:
    def __init__(self, settings: LanguageModelSettings) -> None:
        self.settings, self.url = settings, settings.base_url
        self.requests = self.tokens = 0
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{KEY_VARIABLE} holds characters that no key has")
        self._options = {"temperature": 0, "max_completion_tokens": settings.reply_tokens}
        self._paused_until = 0.0

    def send(
        self, requests: Sequence[ChatRequest]
    ) -> Generator[tuple[ChatRequest, Reply], None, None]:
        """Replies as they come. Requests that might pass the cap on tokens are not sent."""
        waiting, limit = deque(requests), self.settings.parallel
        sent: dict[Future[Reply], ChatRequest] = {}
        # The loop has a thread of its own, since a notebook already runs one in ours.
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(self._client()) as client,
        ):
            try:
                while True:
                    while (
                        waiting and len(sent) < limit and self._fits([*sent.values(), waiting[0]])
                    ):
                        request = waiting.popleft()
                        sent[portal.start_task_soon(self._reply_to, client, request)] = request
                    if not sent:
                        return
                    done = wait(sent, return_when=FIRST_COMPLETED).done
                    for future in sorted(done, key=lambda each: each.exception() is not None):
                        request, reply = sent.pop(future), future.result()
                        self.requests += 1
                        self.tokens += request.tokens if reply.tokens is None else reply.tokens
                        yield request, reply
            finally:
                for future in sent:
                    future.cancel()

    def failure(self, problem: str) -> EndpointError:
        return EndpointError(f"the language model at {self.url} does not answer: {problem}")

    def _fits(self, requests: Sequence[ChatRequest]) -> bool:
        at_most = sum(request.prompt_tokens + self.settings.reply_tokens for request in requests)
        return self.tokens + at_most <= self.settings.tokens

    def _client(self) -> openai.AsyncOpenAI:
        http = openai.DefaultAsyncHttpxClient(
            follow_redirects=False,
            trust_env=self.url.startswith("https"),  # a proxy could read plain HTTP
            event_hooks={"request": [self._set_headers]},
        )
        return openai.AsyncOpenAI(
            base_url=self.url,
            api_key="set later",
            http_client=http,
            max_retries=0,  # its pauses hold back one request, and ours hold back all
            timeout=openai.Timeout(None, connect=10),
        )

    async def _set_headers(self, request: Any) -> None:
        """The library adds headers from OPENAI_ variables, which are meant for another service."""
        for name in set(request.headers) - set(_HEADERS):
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    async def _reply_to(self, client: openai.AsyncOpenAI, request: ChatRequest) -> Reply:
        for attempt in count(1):
            while (pause := self._paused_until - time.monotonic()) > 0:
                await anyio.sleep(pause)
            options = dict(self._options)
            try:
                with anyio.fail_after(self.settings.timeout):
                    body = request.body() | options
                    reply = read_reply(await client.post(_PATH, body=body, cast_to=bytes))
                return reply._replace(text=self._hidden(reply.text))
            except TimeoutError:
                self.tokens += request.tokens  # the server may have done the work
                if attempt >= _ATTEMPTS - 1:
                    seconds = self.settings.timeout
                    return Reply.missing(f"did not come within llm.timeout, {seconds:g} seconds")
            except openai.APIConnectionError as error:
                if attempt >= _ATTEMPTS:
                    cause = self._hidden(str(error.__cause__ or "") or str(error))
                    raise self.failure(cause) from None
                await anyio.sleep(_FIRST_PAUSE * attempt)
            except openai.APIStatusError as error:
                # Reasoning models refuse a temperature, and some servers know only `max_tokens`.
                refused = [name for name in options if name in str(error.body)]
                if error.status_code in _OF_ONE_REQUEST and "temperature" in refused:
                    self._options.pop("temperature", None)
                elif error.status_code in _OF_ONE_REQUEST and refused == ["max_completion_tokens"]:
                    self._options.pop("max_completion_tokens", None)
                    self._options["max_tokens"] = self.settings.reply_tokens
                elif failed := self._after_refusal(error, attempt):
                    return failed
        raise AssertionError

    def _after_refusal(self, error: openai.APIStatusError, attempt: int) -> Reply | None:
        """Stop the run, give up this request, or return None to try it again after a pause."""
        status, body = error.status_code, error.body
        words = body.get("message", body) if isinstance(body, dict) else body
        said = f"{status} {' '.join(self._hidden(str(words or '')).split())[:200]}".strip()
        if status in (401, 403):
            advice = f"check {KEY_VARIABLE}" if self._key else f"set {KEY_VARIABLE}"
            raise InputError(f"{self.url} refuses the key (HTTP {status}); {advice}")
        if status not in (*_BUSY, *_MAY_PASS, *_OF_ONE_REQUEST):
            advice = (
                "a redirect is never followed" if status < 400 else "check --llm and --llm-model"
            )
            raise InputError(f"{self.url} answered HTTP {said}; {advice}")
        if status in _OF_ONE_REQUEST or (status in _MAY_PASS and attempt >= _ATTEMPTS):
            return Reply.missing(f"was HTTP {said}")
        pause = _retry_after(error.response.headers) or _FIRST_PAUSE * 2 ** (attempt - 1)
        spent = error.code == "insufficient_quota"
        if spent or pause > _LONGEST_PAUSE or attempt >= _ATTEMPTS_WHEN_BUSY:
            raise EndpointError(
                f"{self.url} takes no more requests for now (HTTP {said}); "
                "rerun later, and the answers so far will be reused"
            )
        self._paused_until = max(self._paused_until, time.monotonic() + pause)
        return None

    def _hidden(self, text: str) -> str:
        """A server may quote the key back."""
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds. RFC 9110 allows a number of them, or a date."""
    value = headers.get("retry-after", "")
    try:
        return max(0, float(value))
    except ValueError:
        date = parsedate_tz(value)
        return max(0, mktime_tz(date) - time.time()) if date else None
