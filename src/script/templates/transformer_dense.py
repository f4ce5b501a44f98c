class SwiGLU(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gate_proj = linear(HIDDEN_SIZE, INTERMEDIATE_SIZE)
        self.up_proj = linear(HIDDEN_SIZE, INTERMEDIATE_SIZE)
        self.down_proj = linear(INTERMEDIATE_SIZE, HIDDEN_SIZE)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.down_proj(torch.nn.functional.silu(self.gate_proj(x)) * self.up_proj(x))


class Model(Decoder):
    def __init__(self) -> None:
        super().__init__([Layer(mlp=SwiGLU()) for _ in range(LAYERS)])

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.logits(ids, lambda number, x: self.model.layers[number].mlp(x))
