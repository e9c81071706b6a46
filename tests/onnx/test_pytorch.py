"""Models as both of PyTorch's exporters really write them."""

import pytest
import torch
from product import check_import, noise
from torch import nn
from torch.nn import functional


class Composed(nn.Module):
    def __init__(self, function, **layers):
        super().__init__()
        self.function = function
        for name, layer in layers.items():
            self.add_module(name, layer)

    def forward(self, x):
        return self.function(self, x)


def mnist_example(m, x):
    x = functional.max_pool2d(m.b(m.a((x - 0.13) / 0.31).relu()).relu(), 2)
    x = functional.dropout(x.view(x.size(0), -1), 0.25, m.training)
    return functional.log_softmax(m.out(x), dim=1)


def residual(m, x):
    x = functional.max_pool2d(m.stem(x).relu(), 3, 2, 1)
    x = (m.norm(m.wide(x)) + m.shortcut(x)).relu()
    return m.out(torch.flatten(functional.adaptive_avg_pool2d(x, 1), 1))


def u_net(m, x):
    top = m.a(x).relu()
    middle = m.b(functional.max_pool2d(top, 2, ceil_mode=True)).relu()
    bottom = m.up(functional.avg_pool2d(middle, 2))
    bottom = functional.pad(bottom, [0, 1, 0, 1])
    joined = torch.cat([middle, bottom], 1)
    grown = functional.interpolate(joined, size=top.shape[2:], mode="bilinear")
    return x - m.out(torch.cat([grown, top], 1))


def normalised(m, x):
    x = (x - torch.tensor([0.4, 0.5, 0.6]).view(1, 3, 1, 1)) / torch.tensor(
        [[[0.2]], [[0.3]], [[2]]]
    )
    return m.out(m.a(x).tanh().mean((2, 3))).softmax(1).log()


def channels_last(m, x):
    x = m.a(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
    return m.out(x.reshape(-1, 96)).sigmoid()


MODELS = {
    "mnist": ((1, 12, 12), lambda: Composed(
        mnist_example, a=nn.Conv2d(1, 4, 3), b=nn.Conv2d(4, 8, 3), out=nn.Linear(128, 10))),
    "residual": ((3, 17, 15), lambda: Composed(
        residual, stem=nn.Conv2d(3, 8, 3, padding=1), wide=nn.Conv2d(8, 12, 3, 2, 1, groups=4),
        norm=nn.BatchNorm2d(12), shortcut=nn.Conv2d(8, 12, 1, 2), out=nn.Linear(12, 5))),
    "u-net": ((1, 13, 17), lambda: Composed(
        u_net, a=nn.Conv2d(1, 4, 3, padding=1), b=nn.Conv2d(4, 6, 4, padding="same"),
        up=nn.ConvTranspose2d(6, 3, 2, 2), out=nn.Conv2d(13, 1, 1))),
    "normalised": ((3, 9, 9), lambda: Composed(
        normalised, a=nn.Conv2d(3, 6, 3, dilation=2), out=nn.Linear(6, 4))),
    "channels-last": ((8, 6, 3), lambda: Composed(
        channels_last, a=nn.Conv2d(3, 4, 3), out=nn.Linear(96, 2))),
    "auto-encoder": ((784,), lambda: nn.Sequential(
        nn.Unflatten(1, (1, 28, 28)), nn.ReflectionPad2d(1), nn.Conv2d(1, 4, 3, 2),
        nn.LeakyReLU(0.2), nn.AvgPool2d(3, 2, 1, count_include_pad=False), nn.Flatten(),
        nn.Linear(196, 16), nn.BatchNorm1d(16, momentum=1.0), nn.Linear(16, 98),
        nn.Unflatten(1, (2, 7, 7)), nn.Upsample(scale_factor=2),
        nn.ConvTranspose2d(2, 1, 3, 2, 1, 1), nn.Sigmoid(), nn.Flatten())),
    "signal": ((2, 40), lambda: nn.Sequential(
        nn.Conv1d(2, 5, 5, 2), nn.BatchNorm1d(5), nn.ReLU(), nn.MaxPool1d(2),
        nn.ConvTranspose1d(5, 2, 4))),
    "pixels": ((2, 6, 6), lambda: nn.Sequential(
        nn.Conv2d(2, 3, 3, padding=1, padding_mode="replicate"), nn.ZeroPad2d((1, 0, 2, -1)),
        nn.UpsamplingBilinear2d(scale_factor=2), nn.Softmax2d())),
}  # fmt: skip


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("opset", "is_free"), [(13, True), (14, False), (17, True), (18, True), (21, False)]
)
@pytest.mark.parametrize("name", MODELS)
def test_exported_models(name, opset, is_free, tmp_path):
    torch.manual_seed(opset)
    shape, make = MODELS[name]
    model, x, path = make(), noise(4, *shape), tmp_path / "model.onnx"
    model(torch.from_numpy(x))  # Gives batch norm statistics of its own.
    is_traced = opset < 18
    free = {"dynamic_axes": {"x": {0: "N"}}} if is_traced else {"dynamic_shapes": ({0: "N"},)}
    torch.onnx.export(
        model.eval(), (torch.from_numpy(x),), path, input_names=["x"], opset_version=opset,
        dynamo=not is_traced, **(free if is_free else {}),
    )  # fmt: skip
    print(check_import(path, x, tmp_path))
