"""Makes the site's example: a small Mixtral learns Shakespeare, and its loss spikes.

From step 150 a faulty schedule raises the rate of the second layer's attention, step by step.
Run it from the repository's root.
"""

from pathlib import Path

import torch
from transformers import MixtralConfig, MixtralForCausalLM

import optiscope

STEPS, FAULT_FROM, FAULT_TO = 240, 150, 158
BATCH, CONTEXT = 16, 32

text = Path("www/data/shakespeare.txt").read_text(encoding="utf-8")
ids = {character: at for at, character in enumerate(sorted(set(text)))}
tokens = torch.tensor([ids[character] for character in text])

torch.manual_seed(0)
config = MixtralConfig(
    vocab_size=len(ids),
    hidden_size=48,
    intermediate_size=64,
    num_hidden_layers=2,
    num_attention_heads=4,
    num_key_value_heads=4,
    num_local_experts=8,
    output_router_logits=True,
    router_aux_loss_coef=0.01,
)
model = MixtralForCausalLM(config)
faulty = model.model.layers[1].self_attn
others = [it for name, it in model.named_parameters() if "layers.1.self_attn" not in name]
optimizer = torch.optim.AdamW([{"params": others}, {"params": faulty.parameters()}], lr=5e-3)


def schedule(step: int) -> float:
    return min(1.0, (step + 1) / 20) * (1 - 0.8 * step / STEPS)


def faulty_schedule(step: int) -> float:
    return schedule(step) * (2.0 ** (step - FAULT_FROM) if FAULT_FROM < step < FAULT_TO else 1.0)


scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, [schedule, faulty_schedule])
path = "www/data/example.optiscope"
with optiscope.record(path, model, optimizer, every=20, sample=16, overwrite=True) as run:
    for _ in range(STEPS):
        starts = torch.randint(len(tokens) - CONTEXT, (BATCH, 1))
        batch = tokens[starts + torch.arange(CONTEXT)]
        output = model(batch, labels=batch)
        output.loss.backward()
        optimizer.step()
        scheduler.step()
        optimizer.zero_grad()
        run.log(loss=output.loss, aux_loss=output.aux_loss)
