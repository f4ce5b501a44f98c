EXPERTS = $EXPERTS
TOP_K = $TOP_K
RENORM = $RENORM
CAPACITY = $CAPACITY  # The most slots of a batch that one expert takes, in Drop/Pad mode.
ACTIVE = $ACTIVE  # The most that all of them take, in Active mode.
ROUTER_NOISE = $NOISE
SWITCH_WEIGHT = $SWITCH
Z_LOSS_WEIGHT = $Z_LOSS
BIAS_RATE = $BIAS_RATE


def router_noise(step: int, *shape: int) -> torch.Tensor:
    if not (step and ROUTER_NOISE):
        return torch.zeros(shape)
    noise = ROUTER_NOISE * normal($PURPOSE, step - 1, math.prod(shape))
    return torch.tensor(noise, dtype=torch.get_default_dtype()).view(shape)


def route(
    x: torch.Tensor, logits: torch.Tensor, balance: torch.Tensor, experts: torch.nn.ModuleList, drops: bool
) -> tuple[torch.Tensor, ...]:
    """Gives what the experts make of each token, their slots, their mean probabilities, and the router's losses."""
    probabilities = logits.softmax(1)
    scores = probabilities + balance if BIAS_RATE else logits
    chosen = scores.argsort(dim=1, descending=True, stable=True)[:, :TOP_K]
    gates = logits.gather(1, chosen).softmax(1) if RENORM else probabilities.gather(1, chosen)
    load = chosen.flatten().bincount(minlength=EXPERTS)
    switch = EXPERTS * (load / chosen.numel() * probabilities.mean(0)).sum()
    penalty = SWITCH_WEIGHT * switch + Z_LOSS_WEIGHT * logits.logsumexp(1).square().mean()

    # A slot is one choice of one token. They queue by expert, and then by token.
    queue = chosen.flatten().argsort(stable=True)[: ACTIVE if drops else None]
    y = torch.zeros_like(x)
    for number, expert in enumerate(experts):
        slots = queue[chosen.flatten()[queue] == number][: CAPACITY if drops else None]
        tokens = slots // TOP_K
        y = y.index_add(0, tokens, gates.flatten()[slots, None] * expert(x[tokens]))
    return y, load, probabilities.mean(0), penalty


def rebalance(model: torch.nn.Module) -> None:
    model.balance += BIAS_RATE * (model.load.sum(-1, keepdim=True) - EXPERTS * model.load).sign()
