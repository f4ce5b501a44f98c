"""Recording changes no bit of a run, and what it keeps is true."""

import contextlib
import copy
import io
import math
import random

import pytest
import torch
from recorded import check, copies, loss_of, network, read, truth
from torch import nn
from torch.optim import SGD, AdamW
from torch.utils.checkpoint import checkpoint

import optiscope
from optiscope.recording.spikes import Detector


class Unheard(torch.optim.Optimizer):
    """It has no rate, keeps state of odd kinds, and spoils its gradients."""

    def __init__(self, parameters):
        super().__init__(parameters, {})

    @torch.no_grad()
    def step(self, closure=None):
        for weights in self.param_groups[0]["params"]:
            state = self.state[weights]
            state["rows"] = weights.grad.square().mean(-1) + state.get("rows", 0)
            state["signs"] = weights.grad.sign().to(torch.int8)
            state["note"], state["nothing"] = "text", None
            weights -= 0.01 * weights.grad.sign_()


class Nested(AdamW):
    def step(self, closure=None):
        super().step(closure)
        for weights in self.param_groups[0]["params"]:
            weights.data.mul_(0.99)


def tied():
    model = nn.Sequential(*network(), nn.Linear(5, 5), nn.Linear(5, 5))
    model[5].weight = model[4].weight
    model[0].requires_grad_(False)
    return model


def large():
    """More entries than one piece or one histogram takes."""
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(8, 400), nn.Linear(400, 400), nn.Linear(400, 5))


def adamw(model, **options):
    return [AdamW(model.parameters(), lr=0.01, **options)]


CASES = {
    "accumulation": (network, adamw, {"batches": 3}),
    "autocast": (network, adamw, {"scaled": True}),
    "fused autocast": (network, lambda it: adamw(it, fused=True), {"scaled": True}),
    "frozen and tied": (tied, adamw, {}),
    "bf16": (lambda: network().bfloat16(), adamw, {}),
    "large": (large, adamw, {}),
    "unknown": (network, lambda it: [Unheard(it.parameters())], {}),
    "subclass": (network, lambda it: adamw(it) and [Nested(it.parameters())], {}),
    "list": (network, lambda it: [*adamw(it[0]), SGD(it[3].parameters(), 0.1, 0.9)], {}),
}


def train(make_model, make_optimizers, path, batches=1, scaled=False):
    """Twenty updates. Gives all that the run decided, the losses, and the last update's truth."""
    model, losses = make_model(), []
    optimizers = make_optimizers(model)
    # So large that the first steps overflow and are skipped.
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**24, enabled=scaled)
    with optiscope.record(path, model, optimizers) if path else contextlib.nullcontext() as run:
        while len(losses) < 20:
            for _ in range(batches):
                with torch.autocast("cpu", torch.float16, enabled=scaled):
                    loss = loss_of(model)
                scaler.scale(loss).backward()
            scale, (before, gradients) = scaler.get_scale(), copies(model)
            for optimizer in optimizers:
                scaler.step(optimizer)
            scaler.update()
            model.zero_grad()
            if scaler.get_scale() >= scale:
                losses.append(loss.item())
                if run:
                    run.log(loss=loss)
    assert not scaled or scale < 2.0**24
    last = truth(model, optimizers, before, {name: it / scale for name, it in gradients.items()})
    return [last, torch.get_rng_state()], losses, last


@pytest.mark.parametrize("case", CASES)
def test_it_changes_no_bit_and_keeps_the_truth(case, tmp_path):
    *makers, options = CASES[case]
    plain, *_ = train(*makers, None, **options)
    outcome, losses, last = train(*makers, tmp_path / "run", **options)
    torch.testing.assert_close(outcome, plain, rtol=0, atol=0)
    recording = read(tmp_path / "run")
    assert recording["scalars"]["loss"] == {"step": list(range(1, 21)), "value": losses}
    assert all(it["step"] == [10, 20] for it in recording["tensors"].values())
    check(recording, 20, last)
    rates = {name: it["value"][0] for name, it in recording["scalars"].items() if name != "loss"}
    usual = {"unknown": {}, "subclass": {"lr": 0.001}, "list": {"lr": 0.01, "lr.1": 0.1}}
    assert rates == usual.get(case, {"lr": 0.01})


def test_a_closure_gives_its_gradients(tmp_path):
    model = network()
    optimizer = SGD(model.parameters(), 0.1)
    with optiscope.record(tmp_path / "run", model, optimizer, every=1, start=7):
        before, _ = copies(model)
        optimizer.step(lambda: loss_of(model).backward())
    check(read(tmp_path / "run"), 8, truth(model, [], before, copies(model)[1]))


def test_it_captures_a_spike_and_a_loss_that_is_not_finite(tmp_path):
    model, sizes = network(), []
    optimizers = adamw(model)
    with optiscope.record(tmp_path / "run", model, optimizers, every=100) as run:
        for step in range(1, 251):
            loss = loss_of(model, {233: 30.0, 247: math.nan}.get(step, 1.0))
            loss.backward()
            before, gradients = copies(model)
            optimizers[0].step()
            model.zero_grad()
            run.log(loss=loss)
            sizes.append(float(gradients["3.weight"].square().mean().sqrt()))
            if step == 233:
                at_spike = truth(model, optimizers, before, gradients)
    recording = read(tmp_path / "run")
    assert [spike["step"] for spike in recording["spikes"]] == [233, 247]
    assert recording["tensors"]["3.weight"]["step"] == [100, 200, 233, 247]
    check(recording, 233, at_spike)
    assert recording["tensors"]["3.weight"]["non_finite"]["grad"] == [0, 0, 0, 5 * 37]
    assert math.isnan(recording["scalars"]["loss"]["value"][-1])
    spike = recording["spikes"][0]
    assert spike["steps"] == list(range(210, 234))
    assert spike["tensors"]["3.weight"]["grad"] == pytest.approx(sizes[209:233], rel=1e-5)
    update = float(at_spike["3.weight"]["update"].square().mean().sqrt())
    assert spike["tensors"]["3.weight"]["update"][-1] == pytest.approx(update, rel=1e-5)


def test_a_spike_may_be_followed_by_a_skipped_step(tmp_path):
    model, scaler = network(), torch.amp.GradScaler("cpu")
    [optimizer] = adamw(model)
    with optiscope.record(tmp_path / "run", model, optimizer) as run:
        for batch in range(1, 31):
            loss = loss_of(model, {23: 30.0, 24: math.nan}.get(batch, 1.0))
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            model.zero_grad()
            run.log(loss=loss)
    recording = read(tmp_path / "run")
    assert (recording["steps"], [spike["step"] for spike in recording["spikes"]]) == (29, [23])


class Mixture(nn.Module):
    def __init__(self):
        super().__init__()
        self.top_k, self.gate = 3, nn.Linear(8, 6)

    def forward(self, x):
        return self.gate(x).softmax(-1).square().sum()


@pytest.mark.parametrize("reentrant", [False, True])
def test_routers_are_found_or_logged_and_count_each_token_once(reentrant, tmp_path):
    torch.manual_seed(0)
    model = nn.ModuleDict({"moe": Mixture()})
    optimizer = SGD(model.parameters(), 0.1)
    batches = torch.randn(2, 4, 25, 8, requires_grad=True)
    logits = model.moe.gate(batches).detach().reshape(-1, 6)
    with optiscope.record(tmp_path / "run", model, optimizer, every=1) as run:
        # Neither a copy's batches count, nor those without gradients.
        torch.save(model, io.BytesIO())
        copy.deepcopy(model).moe(batches)
        with torch.no_grad():
            model.moe(batches)
        for batch in batches:
            checkpoint(model.moe, batch, use_reentrant=reentrant).backward()
        run.log_routing("by hand", logits, top_k=1)
        optimizer.step()
    assert not model.moe.gate._forward_hooks
    routers = read(tmp_path / "run")["routers"]
    for name, top_k in {"moe.gate": 3, "by hand": 1}.items():
        load = logits.topk(top_k).indices.flatten().bincount(minlength=6).tolist()
        assert (routers[name]["step"], routers[name]["load"]) == ([1], [load])
        sample = torch.tensor(routers[name]["samples"]["logits"][0])
        torch.testing.assert_close(sample, logits.flatten())
    with pytest.raises(ValueError, match="No module's name matches"):
        optiscope.record(tmp_path / "other", model, optimizer, routers="*.router")
    assert not (tmp_path / "other").exists()


def test_a_snapshot_has_one_step(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = network()
    optimizers = adamw(model)
    for _ in range(3):
        loss_of(model).backward()
        optimizers[0].step()
    paths = [optiscope.snapshot(model, optimizers[0]) for _ in range(2)]
    assert [path.name for path in paths] == ["snapshot.optiscope", "snapshot-2.optiscope"]
    check(read(paths[1]), 3, truth(model, optimizers, {}, copies(model)[1]))


def test_noise_is_no_spike_and_a_climb_is_one():
    def spikes(losses):
        detector = Detector()
        return [step for step, loss in enumerate(losses) if detector.is_spike(step, loss)]

    dice = random.Random(0)
    noise = [(1 + 4 * 0.99**step) * dice.gammavariate(16, 1 / 16) for step in range(3000)]
    assert spikes(noise) == []
    assert spikes([1.0] * 60 + [2.0, 4.0, 8.0, math.inf, math.nan]) == [60, 63]
    assert spikes([3.5 - 0.1 * step for step in range(33)] + [2.4, 0.1]) == [33]
    # Once there have been too many, only a much higher one counts.
    assert spikes(([1.0] * 59 + [3.0]) * 40 + [1.0, 9.0])[-1] == 40 * 60 + 1
    assert len(spikes(([1.0] * 59 + [3.0]) * 100)) <= 20 + 6000 // 200
