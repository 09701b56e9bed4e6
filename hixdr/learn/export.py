"""From a torch network to ONNX bytes."""

from collections.abc import Mapping

import torch


def to_onnx(model: torch.nn.Module, examples: Mapping[str, torch.Tensor], output: str) -> bytes:
    """The first dimension of every input is the batch. The examples need two rows or more, or it is fixed at one."""
    program = torch.onnx.export(
        model.eval(),
        tuple(examples.values()),
        input_names=list(examples),
        output_names=[output],
        dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}] * len(examples),
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    proto = program.model_proto
    # The exporter notes stack traces, which hold the paths of the machine that trained the model.
    graph = proto.graph
    for part in (proto, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
    return bytes(proto.SerializeToString())
