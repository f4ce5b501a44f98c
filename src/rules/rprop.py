import torch


def step(p, g, s, t, lr=1e-2, etas=(0.5, 1.2), step_sizes=(1e-6, 50.0), maximize=False):
    """Uses only the gradient's sign: steps grow while it stays the same, and shrink when it flips.

    Paper: Riedmiller and Braun 1993
    step {follows torch.optim; pace length 0.2}
    lr {in [0, inf)}
    etas {symbol η_− η_+; in (0, 1) (1, inf); slider linear 0.05 2}:
        The factors on a step when the sign flips, and when it stays.
    step_sizes {symbol s_min s_max; ascending; slider log 1e-8 100}:
        The smallest and the largest step.
    s.prev {symbol q}: The last gradient, or zero after a flip
    s.step_size {symbol s; magnitude}: Each weight's own step

    MindSpore:
    step {dialect mindspore; follows mindspore.experimental.optim}
    lr {in (0, inf)}
    """
    if t == 1:
        s.step_size = torch.full_like(p, lr)
    if maximize:
        g = -g
    shrink, grow = etas
    smallest, largest = step_sizes
    k = g * s.prev
    f = torch.where(k < 0, shrink, torch.where(k > 0, grow, torch.ones_like(g)))
    s.step_size = (f * s.step_size).clamp(smallest, largest)
    s.prev = torch.where(k < 0, 0.0, g)
    lr_eff = s.step_size
    return p - lr_eff * s.prev.sign()
