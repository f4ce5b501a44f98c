"""What recording costs in a fine-tuning of distilgpt2. Run it from the repository's root.

It counts CPU time on one thread, so other work on the machine hardly matters.
"""

import tempfile
import time
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import optiscope
from optiscope.recording.file import RecordFile
from optiscope.recording.measure import Subject, measure
from optiscope.recording.model import Model
from optiscope.recording.ranks import Ranks
from optiscope.recording.records import Records

NAME = "distilbert/distilgpt2"
STEPS, BATCH, CONTEXT = 20, 4, 128

torch.set_num_threads(1)
torch.manual_seed(0)
model = AutoModelForCausalLM.from_pretrained(NAME).train()
text = Path("www/data/shakespeare.txt").read_text(encoding="utf-8")[:60_000]
tokens = torch.tensor(AutoTokenizer.from_pretrained(NAME)(text)["input_ids"])
batches = tokens[: (STEPS + 1) * BATCH * CONTEXT].view(-1, BATCH, CONTEXT)
optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5)


def train(batch: torch.Tensor) -> torch.Tensor:
    optimizer.zero_grad()
    loss = model(batch, labels=batch).loss
    loss.backward()
    optimizer.step()
    return loss


# The times at which the recorder is entered and left, by turns.
marks: list[float] = []


def mark(*_: object) -> None:
    marks.append(time.process_time())


def mark_hooks() -> None:
    optimizer.register_step_pre_hook(mark)
    optimizer.register_step_post_hook(mark)


train(batches[0])
with tempfile.TemporaryDirectory() as folder:
    began = time.process_time()
    mark_hooks()
    with optiscope.record(Path(folder, "run.optiscope"), model, optimizer) as run:
        mark_hooks()
        for batch in batches[1:]:
            loss = train(batch)
            mark()
            run.log(loss=loss)
            mark()
    recording = sum(marks[1::2]) - sum(marks[0::2])
    training = time.process_time() - began - recording
    print(f"{training / STEPS:.2f} s a step, and {recording / STEPS:.3f} s more to record")
    print(f"{recording / training:.1%} more time")

    # A file's size depends only on shapes and steps, so the last capture stands for every one.
    whole = Model(model, [optimizer])
    subjects = whole.weights_and_state({it: it.detach() for it in whole.names})
    subjects += [Subject(name, "grad", it.grad) for it, name in whole.names.items()]
    measured = measure(subjects, Ranks([]), 32)
    records = Records(RecordFile(Path(folder, "long.optiscope"), False), 0, torch.bfloat16)
    for step in range(1, 10_001):
        records.scalars(step, {"lr": 5e-5 * (1 - step / 10_001)})
        records.scalars(step, {"loss": loss.item()})
        if step % 10 == 0:
            records.capture(step, measured, {})
    records.close()
    print(f"{records.file.size / 1e6:.1f} MB for 10,000 steps")
