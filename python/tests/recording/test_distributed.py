"""Two processes under torchrun write one file, with the whole model's statistics."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from recorded import check, read

LOOPBACK = "127.0.0.1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    with socket.create_server((LOOPBACK, 0)) as spare:
        port = spare.getsockname()[1]
    options = ["--nproc-per-node=2", f"--master-addr={LOOPBACK}", f"--master-port={port}"]
    script = Path(__file__).with_name("two_ranks.py")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        "OMP_NUM_THREADS": "1",
    }
    command = [sys.executable, "-m", "torch.distributed.run", *options, script, folder]
    subprocess.run(command, check=True, env=environment, timeout=600)
    return folder


@pytest.mark.parametrize("kind", ["ddp", "fsdp", "tensor parallel"])
def test_the_statistics_are_the_whole_models(kind, folder):
    recording, truths = read(folder / kind), torch.load(folder / f"{kind}.pt")
    check(recording, 10, truths[10])
    check(recording, 14, truths[14])
    [spike] = recording["spikes"]
    for name, buffers in truths[14].items():
        for key in ("grad", "update"):
            size = float(buffers[key].square().mean().sqrt())
            assert spike["tensors"][name][key][-1] == pytest.approx(size, rel=1e-5)
    for buffers in truths[15].values():
        del buffers["grad"], buffers["update"]
    check(read(folder / f"{kind} snapshot"), 15, truths[15])


def test_every_process_is_refused_an_existing_file(folder):
    assert len(list(folder.glob("refused *"))) == 2
