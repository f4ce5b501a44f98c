"""What each process does under torchrun, for test_distributed.py."""

import contextlib
import sys
from pathlib import Path

import torch
import torch.distributed as dist
from recorded import copies, loss_of, network, truth
from torch import nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

import optiscope

folder = Path(sys.argv[1])
dist.init_process_group("gloo")
mesh, rank = init_device_mesh("cpu", (2,)), dist.get_rank()


def whole(tensor):
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def tensor_parallel():
    """Sharded by rows and by columns, with a replicated bias and a plain layer."""
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(8, 38), nn.Tanh(), nn.Linear(38, 5), nn.Linear(5, 5))
    return parallelize_module(model, mesh, {"0": ColwiseParallel(), "2": RowwiseParallel()})


MODELS = {
    "ddp": lambda: nn.parallel.DistributedDataParallel(network()),
    # The lone weight of PReLU leaves one shard empty.
    "fsdp": lambda: fully_shard(nn.Sequential(*network(), nn.PReLU()), mesh=mesh),
    "tensor parallel": tensor_parallel,
}


def train(kind, path):
    model = MODELS[kind]()
    inner = getattr(model, "module", model)
    torch.manual_seed(0 if kind == "tensor parallel" else rank)
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01, foreach=False)
    truths = {}
    with optiscope.record(path, model, optimizer) if path else contextlib.nullcontext() as run:
        for step in range(1, 16):
            loss = loss_of(model, 30.0 if step == 14 else 1.0)
            loss.backward()
            before, gradients = copies(inner)
            optimizer.step()
            optimizer.zero_grad()
            # Only the first process knows of the spike.
            if run and rank == 0:
                run.log(loss=loss)
            if step in (10, 14, 15):
                truths[step] = truth(inner, [optimizer], before, gradients, whole)
    if path:
        optiscope.snapshot(model, optimizer, f"{path} snapshot")
    return truths


for kind in MODELS:
    truths = train(kind, folder / kind)
    torch.testing.assert_close(truths, train(kind, None), rtol=0, atol=0)
    if rank == 0:
        torch.save(truths, folder / f"{kind}.pt")

# Every process hears that the file exists.
try:
    train("fsdp", folder / "fsdp")
except FileExistsError:
    (folder / f"refused {rank}").touch()
dist.destroy_process_group()
