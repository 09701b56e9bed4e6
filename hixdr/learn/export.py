"""From a torch network to ONNX bytes."""

import json
import logging
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import onnx
import torch

from hixdr.learn.quicken import quicken
from hixdr.models.network import FACTS_KEY


def to_onnx(
    model: torch.nn.Module, examples: Mapping[str, torch.Tensor], outputs: Sequence[str], facts: Mapping[str, object]
) -> bytes:
    """The first dimension of every input is the batch. The examples need two rows or more, or it is fixed at one."""
    # It would warn about each operator of torchvision, which no model here uses.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    # And about each constant that it leaves for the runtime to fold.
    logging.getLogger("onnxscript").setLevel(logging.ERROR)
    # It also warns about its own deprecated parts.
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            model.eval(),
            tuple(examples.values()),
            input_names=list(examples),
            output_names=list(outputs),
            dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}] * len(examples),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    quicken(proto.graph)
    # The exporter notes stack traces, which hold the paths of the machine that trained the model.
    graph = proto.graph
    parts: list[Any] = [proto, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
    proto.metadata_props.add(key=FACTS_KEY, value=json.dumps(facts))
    # An input or output may not have the name of an operator, such as "embedding", and the exporter does not say so.
    onnx.checker.check_model(proto)
    return bytes(proto.SerializeToString())
