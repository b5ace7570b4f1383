"""The training loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ..examples import Example
from ..questions import Relation, Setting
from ..vocabulary import Vocabulary, plain
from .batches import UNKNOWN, TrainingBatch, draw_batches
from .network import FROZEN, Networks, Side

_ENCODER_RATE, _HEAD_RATE = 1.5e-4, 1e-3
_GROUP = 36  # texts of similar length that are padded together


@dataclass(frozen=True)
class Schedule:
    epochs: int
    pace: float = 1.0  # a factor on the learning rates
    seed: int = 0


def fit(
    networks: Networks,
    vocabulary: Vocabulary,
    examples: Sequence[Example],
    schedule: Schedule,
    progress: Callable[[int, int], None],
) -> None:
    """Train in place. `progress` hears the steps done and the steps in all."""
    torch.manual_seed(schedule.seed)
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    random = np.random.default_rng(schedule.seed)
    lesson = _Lesson(networks, vocabulary, examples)
    batches = [
        batch
        for _ in range(schedule.epochs)
        for batch in draw_batches(examples, lesson.meanings.numpy(), random)
    ]
    tuned = list(networks.encoder.layers[FROZEN:].parameters())
    heads = [
        weights
        for name, weights in networks.named_parameters()
        if not name.startswith(("encoder.layers", "encoder.norm", "encoder.positions"))
    ]
    groups = [(tuned, _ENCODER_RATE), (heads, _HEAD_RATE)]
    optimizer = torch.optim.AdamW(
        [{"params": weights, "lr": rate * schedule.pace} for weights, rate in groups], fused=True
    )
    warm_up = len(batches) // 16 + 1
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warm_up, 1 - step / len(batches))
    )
    networks.train()
    for step, batch in enumerate(batches, 1):
        with _half_precision():
            loss = lesson.loss(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_([*tuned, *heads], 1.0, foreach=True)
        optimizer.step()
        networks.zero_grad()
        rates.step()
        progress(step, len(batches))
    networks.eval()


class _Lesson:
    """The examples as tensors, already through the frozen layers."""

    def __init__(
        self, networks: Networks, vocabulary: Vocabulary, examples: Sequence[Example]
    ) -> None:
        self.networks, self.vocabulary = networks.eval(), vocabulary
        self.pieces = list(map(torch.tensor, vocabulary.pieces(plain([e.text for e in examples]))))
        self.flags = torch.tensor([_flags(example) for example in examples])
        self.states: dict[int, Tensor] = {}
        meanings = {}
        with torch.no_grad(), _half_precision():
            for rows in self._by_length(list(range(len(examples)))):
                numbers = self._padded(rows)
                states = networks.encoder.lower(self._words(numbers), numbers >= 0)
                meaning = networks.encoder.upper(states, numbers >= 0)[2]
                for place, row in enumerate(rows):
                    meanings[row] = meaning[place].float()
                    self.states[row] = states[place, : len(self.pieces[row])].half()
        self.meanings = torch.stack([meanings[row] for row in range(len(examples))])

    def loss(self, batch: TrainingBatch) -> Tensor:
        rows = batch.texts.tolist()
        numbers, (pieces, gist, meaning, flags) = self._padded(rows), self._encoded(rows)
        wanted = self.flags[rows]
        loss = 0.5 * _binary(flags, wanted)
        # Meanings stay near the pretrained ones, which are aligned across languages.
        loss = loss + (1 - (meaning * self.meanings[rows]).sum(1)).mean()
        if not len(batch.pairs):
            return loss

        text, claim, said, same_story, setting = torch.from_numpy(batch.pairs).unbind(1)
        likeness = (meaning[text] * meaning[claim]).sum(1)

        def side(places: Tensor) -> Side:
            length = int((numbers[places] >= 0).sum(1).max())
            return (
                numbers[places, :length],
                pieces[:, :length].index_select(0, places),
                gist[places],
            )

        logits = self.networks.comparer(side(text), side(claim), likeness, setting)[0].float()
        # A text with a single labelled pair is worth nearly as much as one with many.
        weight = torch.bincount(text)[text] ** -0.7
        # Few labelled denials are of something else, though most that a run meets are.
        weight = weight * (1 + 3 * ((wanted[text, 1] == 1) & (said == Relation.NONE)))
        errors = functional.cross_entropy(
            logits[:, :-1], said, reduction="none", label_smoothing=0.02
        )
        loss = loss + 2 * (errors * weight).sum() / weight.sum()
        # Texts on one claim must also lie near each other, or they are never compared.
        on_claim = torch.where(said == Relation.NONE, 0, 1)
        on_claim[(setting != Setting.ALONE) | (said == Relation.RIVALS)] = UNKNOWN
        return (
            loss + 0.7 * _binary(logits[:, -1], same_story) + _binary(10 * likeness - 6, on_claim)
        )

    def _encoded(self, rows: list[int]) -> list[Tensor]:
        groups = self._by_length(rows)
        longest, outputs = max(len(self.pieces[row]) for row in rows), []
        for group in groups:
            states = pad_sequence([self.states[row] for row in group], batch_first=True).float()
            pieces, *rest = self.networks.encoder.upper(states, self._padded(group) >= 0)
            outputs.append([functional.pad(pieces, (0, 0, 0, longest - pieces.shape[1])), *rest])
        read = [row for group in groups for row in group]
        order = [read.index(row) for row in rows]
        return [torch.cat(parts)[order] for parts in zip(*outputs, strict=True)]

    def _by_length(self, rows: list[int]) -> list[list[int]]:
        ordered = sorted(rows, key=lambda row: len(self.pieces[row]))
        return [part.tolist() for part in np.array_split(ordered, len(rows) // _GROUP + 1)]

    def _padded(self, rows: list[int]) -> Tensor:
        return pad_sequence([self.pieces[row] for row in rows], batch_first=True, padding_value=-1)

    def _words(self, numbers: Tensor) -> Tensor:
        return torch.from_numpy(self.vocabulary.vectors(numbers.numpy()))


def _flags(example: Example) -> tuple[int, int]:
    """Whether it states something checkable, and whether it denies something."""
    checkable = UNKNOWN if example.checkable is None else int(example.checkable)
    return checkable, UNKNOWN if example.stance is None else int(example.stance == "deny")


def _binary(logits: Tensor, wanted: Tensor) -> Tensor:
    known = wanted != UNKNOWN
    errors = functional.binary_cross_entropy_with_logits(
        logits.float()[known], wanted[known].float(), reduction="sum"
    )
    return errors / known.sum().clamp(min=1)


def _half_precision() -> torch.autocast:
    """Four times as fast where the processor has it, and far slower where it has not."""
    native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=native)
