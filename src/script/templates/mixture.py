WIDTHS = $WIDTHS  # Of an expert's input, its hidden layers and its output.


class Expert(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        for number, sizes in enumerate(zip(WIDTHS, WIDTHS[1:]), start=1):
            self.add_module(f"fc{number}", torch.nn.Linear(*sizes))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        *hidden, last = self.children()
        for layer in hidden:
            x = $FUNCTION(layer(x))
        return last(x)


class Model(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.router = torch.nn.Linear(WIDTHS[0], EXPERTS)
        self.experts = torch.nn.ModuleList(Expert() for _ in range(EXPERTS))
        self.head = torch.nn.Linear(WIDTHS[0], $OUTPUTS)
        self.register_buffer("balance", torch.zeros(EXPERTS))

    def forward(self, x: torch.Tensor, step: int = 0) -> torch.Tensor:
        """Training gives its step. Evaluation has no noise, and drops nothing."""
        logits = self.router(x) + router_noise(step, len(x), EXPERTS)
        y, self.load, _, self.penalty = route(x, logits, self.balance, self.experts, step > 0)
        return self.head(x + y)
