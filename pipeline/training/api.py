"""`truthsift train`: labelled files in, a folder of models out."""

import shutil
import tempfile
from collections.abc import Collection, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pyarrow as pa

from ...data.errors import InputError
from ...deploy.runner import Progress, no_progress
from ...scoring.classifiers.text_models import TextModels
from ...scoring.classifiers.training import fit_text_models
from ...scoring.reader.examples import Example
from ...scoring.reader.reader import FILES, SHIPPED
from ...scoring.reader.skimmer import Skimmer
from ...scoring.reader.vocabulary import Vocabulary
from .examples import LABELS, read_examples, read_pairs
from .quick_models import without
from .scenes import paired_scenes, public_scenes, with_rehearsal, written_scenes

_EPOCHS = 3
_ADAPTING_PACE = 0.3  # gentle, so that a few labels adjust the shipped reader and do not undo it
_RESTATED = 1_700


def train_to_folder(
    out: Path, data: Path | None, labelled: Sequence[Path] = (), leave_out: Collection[str] = ()
) -> tuple[dict[str, int], str]:
    """Train and save the linear models. Returns each label's examples, and their fingerprint."""
    examples = _examples(data, labelled, leave_out)
    counts = {name: len(examples) - examples[name].null_count for name in LABELS}
    if not any(counts.values()):
        raise InputError("no labelled example is left to train on")
    models = fit_text_models(examples, TextModels.load() if data is None else None)
    models.save(out)
    return counts, models.fingerprint


def train_reader(
    out: Path,
    data: Path | None,
    labelled: Sequence[Path] = (),
    leave_out: Collection[str] = (),
    progress: Progress = no_progress,
) -> int:
    """Fine-tune the shipped reader or, with `data`, the pretrained model. Counts the texts."""
    if not (find_spec("torch") and find_spec("onnx")):
        raise InputError("training the reader needs PyTorch: pip install '.[train]' in the clone")
    from ...scoring.reader.training import fitting, pretrained, restating, skimming, storage

    own = paired_scenes(without(read_pairs(data, labelled), leave_out))
    if not own:
        raise InputError("the reader learns from the labels stance and checkable; there are none")
    vocabulary = pretrained.pretrained_vocabulary() if data else Vocabulary.load(SHIPPED)
    written = written_scenes()

    def fit(examples: list[Example], schedule: fitting.Schedule) -> None:
        fitting.fit(networks, vocabulary, examples, schedule, partial(progress, "train"))

    if data is None:
        networks, examples = storage.load_networks(SHIPPED), with_rehearsal(own, written)
        fit(examples, fitting.Schedule(_EPOCHS, _ADAPTING_PACE))
    else:
        networks = pretrained.pretrained_networks(seed=0)
        real = [e for e in public_scenes(data) if e.event not in leave_out] + own
        examples = written + real + restating.restated(written + real, _RESTATED)
        fit(examples, fitting.Schedule(_EPOCHS))
    skimmer = skimming.fit_skimmer(vocabulary, examples, None if data else Skimmer.load(SHIPPED))
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out) as draft:
            vocabulary.save(Path(draft))
            skimmer.save(Path(draft))
            storage.save_networks(networks, Path(draft))
            for name in FILES:
                shutil.move(Path(draft, name), out / name)
    except OSError as error:
        raise InputError(f"cannot write models to {out}: {error.strerror}") from error
    return len(examples)


def _examples(data: Path | None, labelled: Sequence[Path], leave_out: Collection[str]) -> pa.Table:
    examples = read_examples(data, labelled)
    events = sorted(examples["event"].unique().to_pylist())
    if unknown := sorted(set(leave_out) - set(events)):
        raise InputError(f"no event {unknown[0]!r} to leave out; there are {', '.join(events)}")
    return without(examples, leave_out)
