def linear(inputs: int, outputs: int) -> torch.nn.Linear:
    return torch.nn.Linear(inputs, outputs, bias=False)


def rms_norm(size: int = HIDDEN_SIZE) -> torch.nn.RMSNorm:
    return torch.nn.RMSNorm(size, RMS_NORM_EPS)


def rotated(x: torch.Tensor) -> torch.Tensor:
    """Rotary embedding, of batch x head x position x feature. Each half is paired with the other."""
    angles = np.outer(np.arange(x.shape[2]), ROPE_THETA ** (-np.arange(0, HEAD_DIM, 2) / HEAD_DIM))
    cos, sin = x.new_tensor(np.cos(angles)), x.new_tensor(np.sin(angles))
    first, second = x.chunk(2, -1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)


class Attention(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q_proj = linear(HIDDEN_SIZE, HEADS * HEAD_DIM)
        self.k_proj = linear(HIDDEN_SIZE, KEY_VALUE_HEADS * HEAD_DIM)
        self.v_proj = linear(HIDDEN_SIZE, KEY_VALUE_HEADS * HEAD_DIM)
        self.o_proj = linear(HEADS * HEAD_DIM, HIDDEN_SIZE)
        self.q_norm = rms_norm(HEAD_DIM) if QK_NORM else torch.nn.Identity()
        self.k_norm = rms_norm(HEAD_DIM) if QK_NORM else torch.nn.Identity()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        projections = self.q_proj, self.k_proj, self.v_proj
        q, k, v = (project(x).unflatten(2, (-1, HEAD_DIM)).transpose(1, 2) for project in projections)
        q, k = rotated(self.q_norm(q)), rotated(self.k_norm(k))
        y = torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
        return self.o_proj(y.transpose(1, 2).flatten(2))


class Layer(torch.nn.Module):
    def __init__(self, **mlp: torch.nn.Module) -> None:
        super().__init__()
        self.input_layernorm = rms_norm()
        self.self_attn = Attention()
        self.post_attention_layernorm = rms_norm()
        for name, module in mlp.items():
            self.add_module(name, module)


class Decoder(torch.nn.Module):
    """Its parameters have the names of Hugging Face's files."""

    def __init__(self, layers: list[Layer]) -> None:
        super().__init__()
        self.model = torch.nn.Module()
        self.model.embed_tokens = torch.nn.Embedding(VOCAB_SIZE, HIDDEN_SIZE, PAD_TOKEN_ID)
        self.model.layers = torch.nn.ModuleList(layers)
        self.model.norm = rms_norm()
        self.lm_head = linear(HIDDEN_SIZE, VOCAB_SIZE)
        if TIE_WORD_EMBEDDINGS:
            self.lm_head.weight = self.model.embed_tokens.weight

    def logits(self, ids: torch.Tensor, mlp: Callable[[int, torch.Tensor], torch.Tensor]) -> torch.Tensor:
        """Gives a row for each token that is predicted. `mlp` takes a layer's number and its tokens."""
        x = self.model.embed_tokens(ids)
        for number, layer in enumerate(self.model.layers):
            x = x + layer.self_attn(layer.input_layernorm(x))
            x = x + mlp(number, layer.post_attention_layernorm(x).flatten(0, 1)).view_as(x)
        return self.lm_head(self.model.norm(x[:, -PREDICTED:])).flatten(0, 1)
