"""Which questions a cap on tokens allows, and which of them share a request."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...data.arrays import Bools, Floats, Ints
from ..close_reading.linkage import nearest
from .kinds import LINK, Question
from .requests import ChatRequest, Prompt, answer_tokens, entry_tokens

_REQUEST_TOKENS = 3_500  # with its reply, within the context of 4,096 that local servers default to
_MOST_QUESTIONS = 40  # in a request, so that one bad reply loses few answers
_NEIGHBOURS = 4  # shown for each claim that is to be linked


class Pages:
    """`questions` come most important first. Only as many are kept as `tokens` pay for."""

    def __init__(
        self,
        prompt: Prompt,
        questions: Sequence[Question],
        background: Sequence[Question],
        tokens: float,
    ) -> None:
        self.prompt, self.background = prompt, list(background)
        overhead = prompt.tokens + sum(map(entry_tokens, background))
        # Half of a request that links claims is left for the claims that they may be linked to.
        self._room = (_REQUEST_TOKENS - overhead) // (2 if prompt.kind == LINK else 1)
        self._entry = np.array([entry_tokens(question) for question in questions], np.int64)
        self._size = self._entry + answer_tokens(prompt.kind)
        filled = self._size / self._room
        cost = self._size * (2 if prompt.kind == LINK else 1)
        cost = overhead + np.cumsum(cost + overhead * np.maximum(filled, 1 / _MOST_QUESTIONS))
        self.questions = list(questions[: int(np.searchsorted(cost, tokens, "right"))])

    def requests(self, is_new: Bools, meaning: Floats | None) -> Iterator[ChatRequest]:
        """Each takes the most important new question that is left, and those nearest to it."""
        left = np.flatnonzero(is_new)
        while len(left):
            page = left[:_MOST_QUESTIONS]
            if meaning is not None:
                others = left[1:][nearest(meaning[left[:1]], meaning[left[1:]], len(page) - 1)[0]]
                page = np.append(left[0], others)
            page = np.sort(page[: max(1, _fitting(self._size[page], self._room))])
            shown = self.background
            if self.prompt.kind == LINK and meaning is not None:
                shown = [self.questions[row] for row in self._neighbours(page, is_new, meaning)]
            yield ChatRequest(self.prompt, [self.questions[row] for row in page], shown)
            left = np.setdiff1d(left, page)

    def _neighbours(self, page: Ints, is_new: Bools, meaning: Floats) -> Ints:
        """Claims near the page's that are larger, or that an earlier run has settled."""
        rows = np.arange(len(is_new))
        others = np.setdiff1d(rows[(rows < page[-1]) | ~is_new], page)
        by_nearness = others[nearest(meaning[page], meaning[others], _NEIGHBOURS)].T.ravel()
        wanted = np.array(list(dict.fromkeys([*others[:_NEIGHBOURS], *by_nearness])), np.int64)
        return np.sort(wanted[: _fitting(self._entry[wanted], self._room)])


def _fitting(sizes: Ints, room: int) -> int:
    return int(np.searchsorted(np.cumsum(sizes), room, "right"))
