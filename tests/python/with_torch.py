"""Checks the package beside PyTorch, whose own BLAS and OpenMP are then in the process."""

import numpy as np
import onnxruntime
import torch
from torch import nn

import convae

onnxruntime.disable_telemetry_events()
torch.manual_seed(0)
module = nn.Sequential(
    nn.Conv2d(3, 48, 3), nn.BatchNorm2d(48), nn.Tanh(), nn.Conv2d(48, 48, 3), nn.Flatten()
)
images, targets = torch.rand(16, 3, 20, 20), torch.rand(16, 48 * 16 * 16)
threads = torch.get_num_threads()
network = convae.Network("input 3x20x20; conv 48 3; batchnorm; tanh; conv 48 3")
network.set_weights(module.state_dict())

convae.Trainer(network, optimizer="sgd", learning_rate=0.5).step(images, targets=targets)
(nn.functional.mse_loss(module(images), targets) / 2).backward()
torch.optim.SGD(module.parameters(), lr=0.5).step()
for name, array in network.weights().items():
    np.testing.assert_allclose(array, module.state_dict()[name], atol=1e-5, err_msg=name)

module.load_state_dict({name: torch.from_numpy(array) for name, array in network.weights().items()})
wanted = module.eval()(images).detach()
np.testing.assert_allclose(network.predict(images).reshape(16, -1), wanted, atol=1e-4)
assert torch.get_num_threads() == threads

torch.onnx.export(module, (images,), "theirs.onnx", dynamo=False)
np.testing.assert_allclose(convae.import_onnx("theirs.onnx").predict(images), wanted, atol=1e-4)
network.export_onnx("ours.onnx")
(outputs,) = onnxruntime.InferenceSession("ours.onnx").run(None, {"input": images.numpy()})
np.testing.assert_allclose(outputs.reshape(16, -1), wanted, atol=1e-4)
