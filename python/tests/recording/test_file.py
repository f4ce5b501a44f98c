"""The file outlasts a killed run and a full disk, and replaces nothing."""

import multiprocessing
import os
import re
import signal
from pathlib import Path

import pytest
import torch
from recorded import loss_of, network, read

import optiscope
from optiscope.recording import records

only_posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and file size limits")


def train(path, steps, each=lambda step: None, **options):
    model = network()
    optimizer = torch.optim.AdamW(model.parameters())
    with optiscope.record(path, model, optimizer, **options) as run:
        for step in range(1, steps + 1):
            loss = loss_of(model)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            run.log(loss=loss)
            each(step)
    return model.state_dict()


def train_until_killed(path):
    torch.set_num_threads(1)
    train(path, 100, lambda step: step == 25 and os.kill(os.getpid(), signal.SIGKILL))


@only_posix
def test_a_killed_run_opens(tmp_path):
    child = multiprocessing.get_context("fork").Process(
        target=train_until_killed, args=[tmp_path / "run"]
    )
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL
    recording = read(tmp_path / "run")
    assert (recording["steps"], recording["tensors"]["0.bias"]["step"]) == (25, [10, 20])


def test_it_only_appends(tmp_path):
    path, earlier = tmp_path / "run", []
    train(path, 25, lambda _: earlier.append(path.read_bytes()))
    assert all(path.read_bytes().startswith(part) for part in earlier)


def test_an_existing_file_is_replaced_only_on_request(tmp_path):
    path = tmp_path / "run"
    path.write_text("mine")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        train(path, 1)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        optiscope.snapshot(network(), path=path)
    assert path.read_text() == "mine"
    train(path, 1, overwrite=True)
    assert read(path)["steps"] == 1


@only_posix
def test_a_full_disk_warns_and_training_goes_on(tmp_path):
    import resource

    whole = train(tmp_path / "whole", 40)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((tmp_path / "whole").stat().st_size // 2, usual[1]))
    try:
        with pytest.warns(RuntimeWarning, match="Training goes on") as warned:
            weights = train(tmp_path / "run", 40)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert len(warned) == 1
    torch.testing.assert_close(weights, whole, rtol=0, atol=0)
    recording = read(tmp_path / "run")
    assert recording["cut_short"]
    assert 10 < recording["steps"] < 40


def test_samples_thin_out_but_the_last_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "FIRST_ALLOWANCE", 0)
    train(tmp_path / "run", 40, every=1)
    weights = read(tmp_path / "run")["tensors"]["0.weight"]["buffers"]["param"]
    sampled = weights["samples"]["step"]
    assert weights["histograms"]["step"] == list(range(1, 41))
    assert (sampled[0], sampled[-1]) == (1, 40)
    assert 3 < len(sampled) < 12


def test_a_spike_keeps_its_samples_though_its_step_was_due_anyway(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "FIRST_ALLOWANCE", -(10**6))
    model = network()
    optimizer = torch.optim.SGD(model.parameters())
    with optiscope.record(tmp_path / "run", model, optimizer) as run:
        for step in range(1, 41):
            optimizer.step()
            run.log(loss={20: 9, 25: 99}.get(step, 1))
    weights = read(tmp_path / "run")["tensors"]["0.weight"]["buffers"]["param"]
    assert weights["samples"]["step"] == [20, 25, 40]


def test_what_the_reader_would_refuse_is_left_out(tmp_path):
    model = torch.nn.Linear(8, 5)
    optimizer = torch.optim.SGD(model.parameters())
    run = optiscope.record(tmp_path / "run", model, optimizer, every=1)
    with pytest.warns(RuntimeWarning, match="leaves out") as warned, run:
        for step in range(1, 71):
            optimizer.state[model.bias]["history"] = torch.ones(step)
            # As when a pattern also matches a wide layer, such as `gate_proj`.
            run.log_routing("wide", torch.zeros(1, 5000))
            run.log_routing("narrow", torch.zeros(1, 4))
            loss_of(model).backward()
            optimizer.step()
        run.log(**{"x" * 1001: 1}, **{str(number): 1 for number in range(5000)})
    assert len(warned) == 3
    recording = read(tmp_path / "run")
    assert (list(recording["routers"]), len(recording["scalars"])) == (["narrow"], 4096)
    assert recording["tensors"]["bias"]["rms"]["grad"][69] > 0


@pytest.mark.parametrize("options", [{"every": 0}, {"every": 2.5}, {"sample": 257}, {"start": -1}])
def test_a_bad_argument_makes_no_file(options, tmp_path):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        train(tmp_path / "run", 1, **options)
    assert not any(tmp_path.iterdir())


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[3] / "docs/recording.md").read_text(encoding="utf-8")
    [source] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(source, {})
    assert [read(name)["steps"] for name in ("run.optiscope", "last.optiscope")] == [100, 100]
