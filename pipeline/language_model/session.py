"""One run's questions to a language model: asked once each, counted, and kept with the result."""

from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...data.arrays import Floats
from ...data.errors import InputError
from ...data.results import write_table
from ...scoring.language_model.kinds import ROUNDS, TRIAL, Answer, Kind, Question
from ...scoring.language_model.paging import Pages
from ...scoring.language_model.requests import ChatRequest, Prompt, anonymous
from ...scoring.language_model.trial import Trial, trial
from ...scoring.reader.reader import Reader
from ..progress import Listener
from .batches import REQUESTS_FILE, read_replies, read_requests, write_requests
from .replies import Reply
from .settings import LanguageModelSettings
from .store import TABLE, AnswerStore, StoredAnswer

if TYPE_CHECKING:
    from .endpoint import Endpoint

_HOPELESS_AFTER = 6  # bad replies in a row


class LanguageModel:
    """Answers come from earlier runs, then from batches' output, and then from the endpoint.

    With no endpoint, the requests of the first unfinished round are written to the result.
    """

    def __init__(
        self, settings: LanguageModelSettings, cache: Path, out: Path, listener: Listener
    ) -> None:
        self.settings, self.out, self.listener = settings, out, listener
        self._endpoint = _endpoint(settings)
        self._store = AnswerStore(cache, str(settings.model))
        self._waiting: dict[str, ChatRequest] = {}
        self._badness: list[float] = []  # of each new reply: the share of its answers that were bad
        self._problem = ""
        self._trial = Trial(0, 0, 0)
        self._unanswered: set[str] = set()
        paths = list(map(Path, settings.answers))
        for result in [*filter(Path.is_dir, paths), *[out] * (out / f"{TABLE}.parquet").exists()]:
            self._store.take_over(result)
        self._files = {path: read_replies(path) for path in paths if not path.is_dir()}
        self._imported = {
            name: reply for file in self._files.values() for name, reply in file.items() if reply
        }
        # Posts may have been added since the export, so that the same requests are not made again.
        for request in read_requests(out / REQUESTS_FILE) if self._imported else ():
            if request.id in self._imported:
                self._take(request, self._imported[request.id])

    def try_out(self, reader: Reader) -> None:
        """Warn at once if the model reads worse than the shipped reader."""
        self._trial = trial(self.ask, reader)
        if warning := self._warning():
            self.listener.say(f"Warning: {warning}")

    def ask(
        self,
        kind: Kind,
        questions: Sequence[Question],
        meaning: Floats | None = None,
        background: Sequence[Question] = (),
    ) -> list[Answer | None]:
        if any(request.prompt.kind.round < kind.round for request in self._waiting.values()):
            return [None] * len(questions)
        prompt = Prompt.of(kind, str(self.settings.model), self.settings.language)
        cleaned = _anonymous(questions)
        keys = [prompt.key(question) for question in cleaned]
        first = np.sort(np.unique(keys, return_index=True)[1])
        distinct = [cleaned[row] for row in first]
        pages = Pages(prompt, distinct, _anonymous(background), kind.share * self.settings.tokens)
        first = first[: len(pages.questions)]
        is_new = np.array([keys[row] not in self._store.known for row in first], bool)
        self._obtain(list(pages.requests(is_new, None if meaning is None else meaning[first])))
        answers = {keys[row]: self._store.use(keys[row], kind, cleaned[row]) for row in first}
        self._unanswered |= answers.keys() - self._store.known.keys()
        return [answers.get(key) for key in keys]

    @property
    def is_finished(self) -> bool:
        return not self._unanswered

    def account(self, note: Callable[[str], None]) -> dict[str, Any]:
        """The figures for `run.json`, once the last question has been asked."""
        made = {stored.request for stored in self._store.known.values()} | self._waiting.keys()
        for path, replies in self._files.items():
            if not made & replies.keys():
                raise InputError(
                    f"{path} answers none of this run's requests; "
                    "use the posts, the model's name and the --out that they were exported with"
                )
        self._store.keep_bad()
        labels = self._store.table()["label"]
        if warning := self._warning():
            note(warning)
        if labels.null_count:
            note(
                f"{labels.null_count:,} of the language model's {len(labels):,} answers were bad, "
                "and the shipped reader's stand in for them."
            )
        if waiting := list(self._waiting.values()):
            note(
                f"The language model has not finished. Run {REQUESTS_FILE} in the result folder as "
                f"a batch ({_described(waiting)}), and rerun with --llm-answers and its output."
            )
        elif self._unanswered:
            note(
                f"The cap of {self.settings.tokens:,} tokens left {len(self._unanswered):,} "
                "questions to the shipped reader. A rerun asks them."
            )
        return {
            "model": self.settings.model,
            "language": self.settings.language,
            "answered": len(labels) - labels.null_count,
            "trial": self._trial._asdict(),
            "bad": labels.null_count,
            "unanswered": len(self._unanswered),
            "requests": self._endpoint.requests if self._endpoint else 0,
            "tokens": self._endpoint.tokens if self._endpoint else 0,
            "exported_requests": len(waiting),
            "exported_tokens": sum(request.tokens for request in waiting),
        }

    def write(self, draft: Path, pseudonymized: bool) -> None:
        """Questions keep people's names, so a result for sharing holds none."""
        if not pseudonymized:
            write_table(draft, TABLE, self._store.table())
        if self._waiting and pseudonymized:
            raise InputError("finish the language model's batches before using --pseudonymize")
        if self._waiting:
            requests = self._waiting.values()
            write_requests(draft / REQUESTS_FILE, requests, self.settings.reply_tokens)

    def _obtain(self, requests: list[ChatRequest]) -> None:
        for request in requests:
            if request.id in self._imported:
                self._take(request, self._imported[request.id])
        unsent = [request for request in requests if request.id not in self._imported]
        if unsent and self._endpoint:
            self._send(unsent, self._endpoint)
        else:
            self._waiting |= {request.id: request for request in unsent}
        if len(self._badness) > 1 and np.mean(self._badness) > 0.5:
            raise self._nonsense()

    def _send(self, requests: list[ChatRequest], endpoint: "Endpoint") -> None:
        kind = requests[0].prompt.kind
        self.listener.say(
            f"Asking {self.settings.model} at {endpoint.url} ({kind.name}): {_described(requests)}."
            f" {endpoint.tokens:,} of at most {self.settings.tokens:,} tokens are spent."
        )
        self.listener.advance(stage := f"model: {kind.name}", 0, len(requests))
        with closing(endpoint.send(requests)) as replies:
            for done, (request, reply) in enumerate(replies, 1):
                self._take(request, reply)
                self.listener.advance(stage, done, len(requests))
                if kind == TRIAL and not reply.came:
                    raise endpoint.failure(f"the first reply {reply.problem}")
                recent = self._badness[-_HOPELESS_AFTER:]
                if len(recent) == _HOPELESS_AFTER and min(recent) > 0.5:
                    raise self._nonsense() if reply.came else endpoint.failure(self._problem)

    def _take(self, request: ChatRequest, reply: Reply) -> None:
        answers = request.answers(reply.text)
        self._store.add(
            [
                StoredAnswer(request.prompt.key(question), request.id, *(answer or (None, None)))
                for question, answer in zip(request.questions, answers, strict=True)
            ]
        )
        self._badness.append(answers.count(None) / len(answers))
        if None in answers:
            self._problem = f"the last bad reply {reply.problem}"

    def _warning(self) -> str | None:
        cases, model, reader = self._trial
        if model >= reader:
            return None
        return (
            f"{self.settings.model} reads worse than the shipped reader: in a trial it got {model} "
            f"of {cases} posts right, against {reader}. The result may be better without it."
        )

    def _nonsense(self) -> InputError:
        return InputError(f"most of the answers of {self.settings.model} are bad: {self._problem}")


def _endpoint(settings: LanguageModelSettings) -> "Endpoint | None":
    if not settings.url:
        return None
    try:
        from .endpoint import Endpoint
    except ModuleNotFoundError as error:
        advice = "install truthsift with its extra, as in pip install '.[llm]'"
        raise InputError(f"--llm needs the package {error.name}: {advice}") from None
    return Endpoint(settings)


def _anonymous(questions: Sequence[Question]) -> list[Question]:
    texts = iter(anonymous([text for question in questions for text in question.values()]))
    return [{name: next(texts) for name in question} for question in questions]


def _described(requests: Sequence[ChatRequest]) -> str:
    count, tokens = len(requests), round(sum(request.tokens for request in requests), -2)
    part = f"round {requests[0].prompt.kind.round} of {ROUNDS}"
    return f"{part}, {count:,} request{'s' * (count > 1)}, about {tokens:,} tokens"
