"""Rewrite two operators that ONNX Runtime runs one element at a time. No bit of any result changes."""

import onnx
from onnx import helper, numpy_helper

_MANY_COLUMNS = 8


def quicken(graph: onnx.GraphProto) -> None:
    constants = {tensor.name: tensor for tensor in graph.initializer}
    ranks = {value.name: len(value.type.tensor_type.shape.dim) for value in (*graph.input, *graph.value_info)}
    nodes = []
    for node in graph.node:
        operand = constants.get(node.input[1]) if node.op_type in ("Gather", "Pow") else None
        if operand is None:
            nodes.append(node)
        elif node.op_type == "Pow":
            is_square = not operand.dims and numpy_helper.to_array(operand) == 2
            nodes.append(helper.make_node("Mul", [node.input[0]] * 2, node.output) if is_square else node)
        else:
            rank, axis = ranks.get(node.input[0], 0), next((one.i for one in node.attribute if one.name == "axis"), 0)
            picks_columns = rank > 1 and axis in (-1, rank - 1) and len(operand.dims) == 1
            nodes += _as_rows(node, rank) if picks_columns and operand.dims[0] >= _MANY_COLUMNS else [node]
    graph.ClearField("node")
    graph.node.extend(nodes)


def _as_rows(gather: onnx.NodeProto, rank: int) -> list[onnx.NodeProto]:
    """Whole rows are copied at once, which pays for turning the array over and back."""
    (values, columns), (result,) = gather.input, gather.output
    turned, picked = f"{result}_turned", f"{result}_picked"
    return [
        helper.make_node("Transpose", [values], [turned], perm=[rank - 1, *range(rank - 1)]),
        helper.make_node("Gather", [turned, columns], [picked], axis=0),
        helper.make_node("Transpose", [picked], [result], perm=[*range(1, rank), 0]),
    ]
