"""Small runs to record, and reading a recording with the engine that users read it with."""

import json
import subprocess
from pathlib import Path

import pytest
import torch
from torch import nn

ENGINE = (Path(__file__).parents[3] / "dist/index.js").as_uri()
READ = """
const { createEngine } = await import(process.argv[1]);
const bytes = (await import("node:fs")).readFileSync(process.argv[2]);
const plain = (_, it) =>
  ArrayBuffer.isView(it) ? [...it]
  : typeof it === "number" && !Number.isFinite(it) ? `<${it}>` : it;
const text = JSON.stringify(await (await createEngine()).readRecording(bytes), plain);
process.stdout.write(text.replace(/"<(NaN|-?Infinity)>"/g, "$1"));
"""


def read(path):
    command = ["node", "--input-type=module", "--eval", READ, ENGINE, str(path)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(8, 37), nn.Tanh(), nn.Dropout(0.1), nn.Linear(37, 5))


def loss_of(model, scale=1.0):
    x = torch.randn(64, 8).to(next(model.parameters()).dtype)
    return (model(x) - scale * x[:, :5].sin()).square().mean()


def truth(model, optimizers, before, gradients, whole=lambda tensor: tensor):
    """Every buffer of every tensor, in f64."""
    found = {}
    for name, weights in model.named_parameters():
        own = {"param": weights}
        for optimizer in optimizers:
            state = optimizer.state.get(weights, {})
            own |= {key: it for key, it in state.items() if key != "step" and torch.is_tensor(it)}
        if name in gradients:
            own["grad"] = gradients[name]
        own = {key: whole(it.detach()).double().clone() for key, it in own.items()}
        if weights.requires_grad and name in before:
            own["update"] = own["param"] - whole(before[name]).double()
        found[name] = own
    return found


def copies(model):
    """The weights and the gradients, by name."""
    named = list(model.named_parameters())
    gradients = {name: it.grad.clone() for name, it in named if it.grad is not None}
    return {name: it.detach().clone() for name, it in named}, gradients


def check(recording, step, expected):
    """Holds the statistics, the histograms and the samples at `step` to whole tensors."""
    assert list(recording["tensors"]) == list(expected)
    for name, buffers in expected.items():
        tensor = recording["tensors"][name]
        at = tensor["step"].index(step)
        assert tensor["shape"] == list(buffers["param"].shape)
        assert set(tensor["rms"]) == set(buffers)
        for key, values in buffers.items():
            rms = float(values.square().mean().sqrt())
            found = [tensor[statistic][key][at] for statistic in ("rms", "mean", "min", "max")]
            exact = [rms, float(values.mean()), float(values.min()), float(values.max())]
            assert found == pytest.approx(exact, rel=1e-5, abs=1e-6 * rms), (name, key)
            check_pictures(tensor["buffers"][key], step, values)


def check_pictures(buffer, step, values):
    down, across = buffer["gaps"]
    cells = values.reshape(len(values) if values.dim() > 1 else 1, -1)[::down, ::across]
    samples, histograms = buffer["samples"], buffer["histograms"]
    sample = torch.tensor(samples["values"]).view(-1, *buffer["grid"])[samples["step"].index(step)]
    torch.testing.assert_close(sample.double(), cells, rtol=2**-8, atol=1e-30)
    at = histograms["step"].index(step)
    counted = values[values > 0].log10() if histograms["log"][at] else values
    if values.numel() <= 2**14 and counted.numel() and counted.min() < counted.max():
        counts = torch.tensor(histograms["counts"]).view(-1, 24)[at]
        assert counts.sum() == counted.numel()
        # An entry on the edge of a bin may fall either way.
        slack = 0.02 * counted.numel() + 1 + counted.unique(return_counts=True)[1].max()
        assert (counts.cumsum(0) - counted.histc(24).cumsum(0)).abs().max() <= slack
