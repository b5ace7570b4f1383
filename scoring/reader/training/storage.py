"""Trained networks to the ONNX files that a run uses, and back."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import quant_pre_process, quantize_dynamic
from torch import nn

from ..reader import COMPARER_FILE, COMPARER_INPUTS, ENCODER_FILE
from .network import GIST, KEY, VALUE, WIDTH, Networks


def save_networks(networks: Networks, folder: Path) -> None:
    networks.eval()
    with tempfile.TemporaryDirectory() as scratch:
        exact = Path(scratch) / ENCODER_FILE
        axes = {"words": {1: "pieces"}}
        _export(networks.encoder, (torch.zeros(1, 5, WIDTH),), axes, exact)
        quant_pre_process(exact, exact, skip_optimization=True, skip_symbolic_shape=True)
        # Seven bits, because processors without VNNI overflow on eight.
        quantize_dynamic(
            exact, folder / ENCODER_FILE, ["MatMul"], per_channel=True, reduce_range=True
        )

    def side(length: int) -> tuple[torch.Tensor, ...]:
        numbers = torch.zeros(2, length, dtype=torch.int64)
        return numbers, torch.zeros(2, length, KEY + VALUE), torch.zeros(2, GIST)

    axes = {
        name: {0: "pairs"}
        | ({1: name.split("_")[0]} if name.endswith(("numbers", "pieces")) else {})
        for name in COMPARER_INPUTS
    }
    sample = side(5), side(7), torch.zeros(2), torch.zeros(2, dtype=torch.int64)
    _export(networks.comparer, sample, axes, folder / COMPARER_FILE)


def load_networks(folder: Path) -> Networks:
    """The networks as a run uses them, to be trained further."""
    networks = Networks()
    networks.encoder.load_state_dict(_weights(networks.encoder, folder / ENCODER_FILE))
    networks.comparer.load_state_dict(_weights(networks.comparer, folder / COMPARER_FILE))
    return networks.eval()


def _export(module: nn.Module, sample: tuple[Any, ...], axes: dict[str, Any], path: Path) -> None:
    """Write ONNX in which each weight keeps its name, and no transposing is left for run time."""
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but ONNX Runtime fuses its graphs best.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            sample,
            path,
            input_names=list(axes),
            dynamic_axes=axes,
            opset_version=18,
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load(path)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in list(model.graph.node):
        if node.op_type == "Transpose" and node.input[0] in stored:
            weights, name = stored[node.input[0]], node.input[0] + ".T"
            if weights.name != name:
                turned = onnx.numpy_helper.to_array(weights).T
                weights.CopyFrom(onnx.numpy_helper.from_array(turned, name))
            for user in model.graph.node:
                user.input[:] = [name if given == node.output[0] else given for given in user.input]
            model.graph.node.remove(node)
    onnx.save(model, path)


def _weights(module: nn.Module, path: Path) -> dict[str, torch.Tensor]:
    tensors = onnx.load(path).graph.initializer
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in tensors}

    def find(name: str) -> Any:
        if f"{name}.T_quantized" in stored:
            return (stored[f"{name}.T_quantized"] * stored[f"{name}.T_scale"]).T
        return stored[f"{name}.T"].T if f"{name}.T" in stored else stored[name]

    return {name: torch.tensor(find(name)) for name in module.state_dict()}
