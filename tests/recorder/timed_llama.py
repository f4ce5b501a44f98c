"""transformers' Llama on one thread, which `npm run bench` times beside the engine.

Each line of input is JSON: first the model and its data, and then a count of steps to take.
The answer to a count is the loss on the batch after those steps.
"""

import json
import sys

import torch
import transformers


def main() -> None:
    torch.set_num_threads(1)
    given = json.loads(sys.stdin.readline())
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(**given["model"]))
    weights = {name: torch.tensor(values) for name, values in given["weights"].items()}
    shaped = {name: weights[name].view_as(it) for name, it in model.state_dict().items()}
    model.load_state_dict(shaped)
    optimizer = torch.optim.Adam(model.parameters(), lr=given["lr"], fused=True)
    batches = torch.tensor(given["sequences"]).split(given["batch"])

    def loss_on(step: int) -> torch.Tensor:
        ids = batches[step % len(batches)]
        logits = model(ids[:, :-1], use_cache=False).logits
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1), ids[:, 1:].flatten())

    step, loss = 0, loss_on(0)
    for line in sys.stdin:
        for _ in range(json.loads(line)):
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
            step += 1
            loss = loss_on(step)
        print(loss.item(), flush=True)


if __name__ == "__main__":
    main()
