"""Make the fact-check search's English model from the public one, at a ninth of its size.

python benchmarks/english_model.py

Then change `english.MODEL`, which names the cached vectors, and run `fact_check_weights.py`.
"""

import re
import tempfile
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx.numpy_helper import from_array, to_array
from onnxruntime.quantization import quantize_dynamic

from truthsift.scoring.checks.english import MODEL_FILE, MOST_PIECES
from truthsift.scoring.reader.training.pretrained import product_quantized

WORDS, POSITIONS = (f"embeddings.{kind}_embeddings.weight" for kind in ("word", "position"))
STEPS = 6.25  # to a standard deviation of the weights, which then compress to five bits each
LARGEST = 63  # Processors without VNNI overflow on eight bits.
NOT_ENGLISH = re.compile(r"\[unused|.*[^\W_a-zA-Z0-9]")  # These pieces all get one vector.
LOOKUP = """
lookup (int64[1, N] input_ids) => (float[1, N, 384] vectors) {
    own_codes = Gather(codes, input_ids)
    wide_codes = Cast<to = 7>(own_codes)
    run_numbers = Add(wide_codes, first_runs)
    wide_runs = Cast<to = 1>(runs)
    own_runs = Gather(wide_runs, run_numbers)
    joined = Reshape(own_runs, vector_shape)
    wide_axes = Cast<to = 1>(axes)
    direction = MatMul(joined, wide_axes)
    half_length = Gather(lengths, input_ids)
    length = Cast<to = 1>(half_length)
    vectors = Mul(direction, length)
}
"""


def packed_words(table):
    """Each run of numbers mixes wide and narrow principal axes, so that all runs vary alike."""
    directions = table / np.linalg.norm(table, axis=1, keepdims=True)
    principal = np.linalg.eigh(directions.T @ directions)[1].T.reshape(4, -1, table.shape[1])
    principal[1::2] = principal[1::2, ::-1]
    axes = principal.transpose(1, 0, 2).reshape(-1, table.shape[1])
    axes = np.rint(axes * 127).astype(np.int8)
    codes, runs = product_quantized(directions @ np.linalg.inv(axes / 127))
    pieces = (MODEL_FILE.parent / "pieces.txt").read_text("utf-8").split("\n")[: len(table)]
    codes[[bool(NOT_ENGLISH.match(piece)) for piece in pieces]] = codes[pieces.index("[UNK]")]
    unpacked = runs[np.arange(len(runs)), codes].reshape(table.shape) @ axes
    lengths = np.linalg.norm(table, axis=1) / np.linalg.norm(unpacked, axis=1)
    return {
        "codes": codes,
        "first_runs": np.arange(len(runs)) * runs.shape[1],
        "runs": runs.reshape(-1, runs.shape[2]).astype(np.float16),
        "vector_shape": np.array([1, -1, table.shape[1]]),
        "axes": axes,
        "lengths": lengths[:, None].astype(np.float16),
    }


def rounded_weights(name, weights):
    step = np.maximum(weights.std(axis=0) / STEPS, abs(weights).max(axis=0) / LARGEST)
    return {f"{name}_quantized": np.rint(weights / step).astype(np.int8), f"{name}_scale": step}


def shrink(public, scratch):
    exact = {tensor.name: to_array(tensor) for tensor in onnx.load(public).graph.initializer}
    quantize_dynamic(public, scratch, ["MatMul"], per_channel=True)
    model = onnx.load(scratch)
    stored = {tensor.name: to_array(tensor) for tensor in model.graph.initializer}
    for name, weights in exact.items():
        if f"{name}_quantized" in stored:
            stored |= rounded_weights(name, weights)
    positions = exact[POSITIONS][:MOST_PIECES].astype(np.float16).astype(np.float32)
    stored |= packed_words(stored.pop(WORDS)) | {POSITIONS: positions}
    (gather,) = (node for node in model.graph.node if WORDS in node.input)
    lookup = onnx.parser.parse_graph(LOOKUP).node
    lookup[-1].output[:] = gather.output
    nodes = [*lookup, *(node for node in model.graph.node if node != gather)]
    tensors = [from_array(array, name) for name, array in stored.items()]
    graph = onnx.helper.make_graph(nodes, "english", model.graph.input, model.graph.output, tensors)
    model.graph.CopyFrom(graph)
    return model


if __name__ == "__main__":
    public = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(shrink(public, Path(scratch) / "model.onnx"), MODEL_FILE)
