"""Writes the models that the tests run: `models.py FOLDER NAME...`."""

import sys
from pathlib import Path

import numpy
import onnx
from onnx import helper, numpy_helper


def model(nodes, x_shape, y_shape, weights=()):
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, x_shape)
    y = helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, y_shape)
    opsets = {"": 17} | {node.domain: 1 for node in nodes if node.domain}
    return helper.make_model(
        helper.make_graph(nodes, "test", [x], [y], list(weights)),
        opset_imports=[helper.make_opsetid(*opset) for opset in opsets.items()],
        ir_version=8,
    )


def one_operator(operator, domain=""):
    return model([helper.make_node(operator, ["x"], ["y"], domain=domain)], [17], [17])


def resnet18():
    """ResNet-18 with its batch norms folded away. Its weights are seeded, not trained."""
    random = numpy.random.default_rng(18)
    nodes, weights = [], []

    def add(operator, *inputs, output=None, **attributes):
        output = output or f"t{len(nodes)}"
        nodes.append(helper.make_node(operator, list(inputs), [output], **attributes))
        return output

    def weight(*shape):
        values = random.normal(0, numpy.prod(shape[1:] or 100) ** -0.5, shape)
        weights.append(numpy_helper.from_array(values.astype(numpy.float32), f"w{len(weights)}"))
        return weights[-1].name

    def convolve(x, before, after, size, stride):
        filters, bias = weight(after, before, size, size), weight(after)
        return add("Conv", x, filters, bias, strides=[stride] * 2, pads=[size // 2] * 4)

    x = add("Relu", convolve("x", 3, 64, 7, 2))
    x = add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    for before, after in zip(widths, widths[1:]):
        shortcut = x if before == after else convolve(x, before, after, 1, 2)
        x = add("Relu", convolve(x, before, after, 3, after // before))
        x = add("Relu", add("Add", convolve(x, after, after, 3, 1), shortcut))
    x = add("Flatten", add("GlobalAveragePool", x))
    add("Gemm", x, weight(1000, 512), weight(1000), transB=1, output="y")
    return model(nodes, [8, 3, 224, 224], [8, 1000], weights)


MODELS = {
    "abs": lambda: one_operator("Abs"),
    "neg": lambda: one_operator("Neg"),
    "custom": lambda: one_operator("BoundDevice", "test.whichgpu"),
    "resnet18": resnet18,
}

for name in sys.argv[2:]:
    onnx.save(MODELS[name](), Path(sys.argv[1], f"{name}.onnx"))
