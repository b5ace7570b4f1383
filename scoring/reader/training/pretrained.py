"""The public model that the reader starts from."""

from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError
from safetensors.torch import load_file
from sentencepiece import SentencePieceProcessor
from sklearn.cluster import KMeans

from ....data.arrays import Array, Floats
from ....data.errors import InputError
from ..vocabulary import MAX_PIECES, Vocabulary
from .network import LAYERS, WIDTH, Networks

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_RUN = 4
_SAMPLE = 25_000  # words, to which the runs are fitted
_THEIR_NAMES = {
    "query_key_value": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "attended": ["attention.output.dense"],
    "attended_norm": ["attention.output.LayerNorm"],
    "widen": ["intermediate.dense"],
    "narrow": ["output.dense"],
    "norm": ["output.LayerNorm"],
}


def pretrained_networks(seed: int) -> Networks:
    """The pretrained encoder, under untrained heads."""
    theirs = load_file(_fetch("model.safetensors"))
    positions = theirs["embeddings.position_embeddings.weight"][:MAX_PIECES]
    ours = {"positions": positions + theirs["embeddings.token_type_embeddings.weight"][0]}
    for kind in ("weight", "bias"):
        ours[f"norm.{kind}"] = theirs[f"embeddings.LayerNorm.{kind}"]
        for layer in range(LAYERS):
            for name, parts in _THEIR_NAMES.items():
                found = [theirs[f"encoder.layer.{layer}.{part}.{kind}"] for part in parts]
                ours[f"layers.{layer}.{name}.{kind}"] = torch.cat(found)
    torch.manual_seed(seed)
    networks = Networks()
    networks.encoder.load_state_dict(ours, strict=False)
    return networks


def pretrained_vocabulary() -> Vocabulary:
    """The pretrained word table, quantized."""
    table = load_file(_fetch("model.safetensors"))["embeddings.word_embeddings.weight"].numpy()
    splitter = SentencePieceProcessor(model_file=str(_fetch("sentencepiece.bpe.model")))
    return Vocabulary(splitter, *product_quantized(table))


def product_quantized(table: Floats) -> tuple[Array, Floats]:
    """A word table's `codes` and `runs`, as `Vocabulary` describes them."""
    codes, runs = zip(*map(_quantizer, np.split(table, WIDTH // _RUN, axis=1)), strict=True)
    return np.stack(codes, axis=1).astype(np.uint8), np.stack(runs)


def _quantizer(run: Floats) -> tuple[Floats, Floats]:
    sample = run[:: len(run) // _SAMPLE]
    means = KMeans(256, init="random", n_init=1, max_iter=20, random_state=0).fit(sample)
    return means.predict(run), means.cluster_centers_


def _fetch(file: str) -> Path:
    try:
        return Path(hf_hub_download(NAME, file))
    except (HfHubHTTPError, OSError) as error:
        raise InputError(f"cannot fetch {file} of {NAME} from Hugging Face: {error}") from error
