"""Many questions as one chat request with a JSON schema, and its reply checked answer by answer."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...data.redaction import SOMEONE, redacted
from .kinds import BETWEEN_VALUES, KINDS, PREAMBLE, Answer, Kind, Question

_MAX_TEXT = 500  # characters; a longer post is judged by its opening
_MAX_WRITTEN = 200  # characters in a claim that the model writes
_NOISE = {
    rf"^(\s*[\"“.]?\s*((?i:rt|mt)\b\s*)?{SOMEONE}[:,]?)+": "",
    r"(\[link\]|[\s\p{Cc}])+": " ",
}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# What a schema, an entry's punctuation and an answer take, in tokens.
_SCHEMA_TOKENS, _ENTRY_TOKENS, _LABEL_TOKENS, _WRITTEN_TOKENS = 100, 18, 12, 10


def anonymous(texts: Sequence[str]) -> list[str]:
    """The texts as they are sent: on one line, with no handles, addresses, links or ids."""
    column = redacted(pa.array(texts, pa.string()), handles=np.empty(0, np.uint64))
    for pattern, replacement in _NOISE.items():
        column = pc.replace_substring_regex(column, pattern, replacement)
    return pc.utf8_slice_codeunits(pc.utf8_trim_whitespace(column), 0, _MAX_TEXT).to_pylist()


def tokens_in(text: str) -> int:
    """An estimate for any model and script."""
    return len(text.encode()) * 2 // 7


def entry_tokens(entry: Question) -> int:
    return _ENTRY_TOKENS + tokens_in("".join(entry.values()))


def answer_tokens(kind: Kind) -> int:
    return _LABEL_TOKENS + _WRITTEN_TOKENS * kind.writes


class _Said(msgspec.Struct):
    label: str
    about: int | str | None = None


@dataclass(frozen=True)
class Prompt:
    """All that decides an answer, but for the question itself."""

    kind: Kind
    model: str
    instructions: str

    @classmethod
    def of(cls, kind: Kind, model: str, language: str) -> "Prompt":
        form = f"Reply with only a JSON object, by entry number, such as {kind.example}"
        return cls(kind, model, f"{PREAMBLE}\n\n{kind.task.format(language=language)}\n\n{form}")

    @property
    def tokens(self) -> int:
        return tokens_in(self.instructions) + _SCHEMA_TOKENS

    def key(self, question: Question) -> str:
        return _digest([self.model, self.instructions, question])


@dataclass(frozen=True)
class ChatRequest:
    prompt: Prompt
    questions: list[Question]
    shown: list[Question]  # entries that come first, and need no answer

    @classmethod
    def of_body(cls, body: dict[str, Any]) -> "ChatRequest":
        system, user = (message["content"] for message in body["messages"])
        form = body["response_format"]["json_schema"]
        entries = list(
            msgspec.json.decode(user.partition("\n")[2], type=dict[str, Question]).values()
        )
        shown = len(entries) - len(form["schema"]["required"])
        prompt = Prompt(KINDS[form["name"]], body["model"], system)
        return cls(prompt, entries[shown:], entries[:shown])

    @cached_property
    def id(self) -> str:
        return f"{self.prompt.kind.name}-{_digest(self.body())}"

    @property
    def prompt_tokens(self) -> int:
        return self.prompt.tokens + sum(map(entry_tokens, self._entries))

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + len(self.questions) * answer_tokens(self.prompt.kind)

    def body(self) -> dict[str, Any]:
        """For `POST /v1/chat/completions`. Some servers never show the model the schema."""
        lines = ",\n".join(
            f'"{number}":{msgspec.json.encode(entry).decode()}'
            for number, entry in enumerate(self._entries, 1)
        )
        entries = f"Answer entries {self._numbers[0]} to {self._numbers[-1]}.\n{{{lines}}}"
        form = {"name": self.prompt.kind.name, "strict": True, "schema": self._schema()}
        return {
            "model": self.prompt.model,
            "messages": [
                {"role": "system", "content": self.prompt.instructions},
                {"role": "user", "content": entries},
            ],
            "response_format": {"type": "json_schema", "json_schema": form},
        }

    def answers(self, reply: str) -> list[Answer | None]:
        """One for each question, or None where the reply has no valid one."""
        # A server that ignores the schema may let thoughts or a code fence surround the object.
        reply = reply.rpartition("</think>")[2]
        try:
            whole = msgspec.json.decode(reply[reply.find("{") : reply.rfind("}") + 1], type=dict)
        except (ValueError, RecursionError):
            whole = {}
        said = {number: self._checked(whole.get(str(number))) for number in self._numbers}
        return [self._resolved(number, said) for number in self._numbers]

    @property
    def _entries(self) -> list[Question]:
        return [*self.shown, *self.questions]

    @property
    def _numbers(self) -> range:
        return range(len(self.shown) + 1, len(self._entries) + 1)

    def _schema(self) -> dict[str, Any]:
        """An answer for every number, so a model that keeps to the schema cannot lose count."""
        kind = self.prompt.kind
        about: list[dict[str, Any]] = []
        if kind.points:
            about.append({"type": "integer", "minimum": 1, "maximum": len(self._entries)})
        if kind.writes:
            about.append({"type": "string", "maxLength": _MAX_WRITTEN})
        fields = {"about": {"anyOf": [*about, {"type": "null"}]}} if about else {}
        answer = _object(fields | {"label": {"type": "string", "enum": list(kind.labels)}})
        answers = {str(number): {"$ref": "#/$defs/a"} for number in self._numbers}
        return _object(answers) | {"$defs": {"a": answer}}

    def _checked(self, answer: Any) -> _Said | None:
        try:
            said = msgspec.convert(answer, _Said)
        except msgspec.ValidationError:
            return None
        return said if said.label in self.prompt.kind.labels else None

    def _resolved(self, number: int, said: dict[int, _Said | None]) -> Answer | None:
        kind, own = self.prompt.kind, said[number]
        if own is None:
            return None
        if own.label == kind.labels[-1] or not (kind.writes or kind.points):
            return Answer(own.label)
        about = own.about
        if not kind.writes:
            valid = isinstance(about, int) and about != number and 0 < about <= len(self._entries)
            return Answer(own.label, self._entries[int(about or 0) - 1]["claim"]) if valid else None
        if not kind.points:
            value = _value(str(about).strip(), self._entries[number - 1])
            return Answer(own.label, value) if value else None
        for _ in said:  # so many steps end any circle
            if isinstance(about, int) and (other := said.get(about)):
                about = other.about
        if not isinstance(about, str):
            return None
        written = " ".join(_UNPRINTABLE.sub(" ", about).split())
        valid = len(written) <= _MAX_WRITTEN and re.search(r"[^\W\d]", written) is not None
        return Answer(own.label, written) if valid else None


def _value(said: str, question: Question) -> str | None:
    """A count in digits, or the place of `said` among the question's values."""
    if "values" in question:
        names = question["values"].casefold().split(BETWEEN_VALUES)
        return str(names.index(said.casefold())) if said.casefold() in names else None
    digits = said.replace(",", "")
    return digits if re.fullmatch(r"[0-9]{1,15}", digits) else None


def _object(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def _digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:24]
