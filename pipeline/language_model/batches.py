"""OpenAI's batch files: a request or a reply on each line, tied together by `custom_id`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ...data.errors import InputError
from ...scoring.language_model.requests import ChatRequest
from .replies import Reply, read_reply

REQUESTS_FILE = "llm-requests.jsonl"
_REFUSED = 400  # it would be refused again; any other failure may pass, and is exported anew
T = TypeVar("T")


class _Input(msgspec.Struct):
    body: dict[str, Any]


class _Response(msgspec.Struct):
    status_code: int = 200
    body: msgspec.Raw = msgspec.Raw()


class _Output(msgspec.Struct):
    custom_id: str
    response: _Response | None


def write_requests(path: Path, requests: Iterable[ChatRequest], reply_tokens: int) -> None:
    lines = [
        {
            "custom_id": request.id,
            "method": "POST",
            "url": "/v1/chat/completions",
            "body": request.body() | {"max_completion_tokens": reply_tokens},
        }
        for request in requests
    ]
    path.write_bytes(msgspec.json.Encoder().encode_lines(lines))


def read_requests(path: Path) -> list[ChatRequest]:
    try:
        return [ChatRequest.of_body(line.body) for line in _lines(path, _Input)]
    except (KeyError, TypeError, ValueError):
        return []  # it is missing or was edited; the same posts give the same requests anyway


def read_replies(path: Path) -> dict[str, Reply | None]:
    """By request. None stands for one that expired or failed."""
    replies: dict[str, Reply | None] = {}
    for line in _lines(path, _Output):
        status = line.response and line.response.status_code
        if line.response and status == 200:
            replies[line.custom_id] = read_reply(line.response.body)
        elif status == _REFUSED:
            replies[line.custom_id] = Reply.missing(f"was HTTP {status}")
        else:
            replies.setdefault(line.custom_id, None)
    return replies


def _lines(path: Path, kind: type[T]) -> Iterator[T]:
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        reason = getattr(error, "strerror", "it is not UTF-8 text")
        raise InputError(f"{path}: cannot be read: {reason}") from None
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield msgspec.json.decode(line, type=kind)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: not a batch's output ({error})") from None
