import torch


def step(p, g, s, t, lr=1e-2, lr_decay=0.0, initial_accumulator_value=0.0, eps=1e-10,
         weight_decay=0.0, maximize=False):
    """Slows each weight by the gradients it has had so far, so rarely updated weights move more.

    Paper: Duchi, Hazan and Singer 2011
    step {follows torch.optim; pace length 5}
    lr, eps, weight_decay {in [0, inf)}
    lr_decay {symbol γ; in [0, inf)}: How fast the learning rate falls with the step count.
    initial_accumulator_value {symbol s_0; in [0, inf)}: What the sum of squares starts at.
    s.sum {symbol s; magnitude}: Sum of all squared gradients

    MindSpore:
    step {dialect mindspore; follows mindspore.experimental.optim}
    lr, eps {in (0, inf)}
    s.sum is s.accum
    """
    if t == 1:
        s.sum = torch.full_like(p, initial_accumulator_value)
    if maximize:
        g = -g
    if weight_decay != 0:
        g = g + weight_decay * p
    lr_t = lr
    if lr_decay != 0:
        lr_t = lr / (1 + (t - 1) * lr_decay)
    s.sum = s.sum + g * g
    lr_eff = lr_t / (s.sum.sqrt() + eps)
    return p - lr_eff * g
