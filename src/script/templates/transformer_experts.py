class Expert(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.w1 = linear(HIDDEN_SIZE, INTERMEDIATE_SIZE)
        self.w2 = linear(INTERMEDIATE_SIZE, HIDDEN_SIZE)
        self.w3 = linear(HIDDEN_SIZE, INTERMEDIATE_SIZE)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.w2(torch.nn.functional.silu(self.w1(x)) * self.w3(x))


class Mixture(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gate = linear(HIDDEN_SIZE, EXPERTS)
        self.experts = torch.nn.ModuleList(Expert() for _ in range(EXPERTS))


class Model(Decoder):
    def __init__(self) -> None:
        super().__init__([Layer(block_sparse_moe=Mixture()) for _ in range(LAYERS)])
        self.register_buffer("balance", torch.zeros(LAYERS, EXPERTS))

    def forward(self, ids: torch.Tensor, step: int = 0) -> torch.Tensor:
        """Training gives its step. Evaluation has no noise, and drops nothing."""
        noise, totals = router_noise(step, LAYERS, ids.numel(), EXPERTS), []

        def mix(number: int, x: torch.Tensor) -> torch.Tensor:
            mixture = self.model.layers[number].block_sparse_moe
            y, *own = route(x, mixture.gate(x) + noise[number], self.balance[number], mixture.experts, step > 0)
            totals.append(own)
            return y

        logits = self.logits(ids, mix)
        self.load, probabilities, penalties = map(torch.stack, zip(*totals))
        # Unlike the Switch loss, Mixtral's pools the layers.
        pooled = EXPERTS * (self.load.sum(0) / (LAYERS * ids.numel()) * probabilities.mean(0)).sum()
        self.penalty = penalties.sum() + ROUTER_AUX_LOSS_COEF * pooled
        return logits
