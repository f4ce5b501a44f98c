import math

import torch


def step(p, g, s, t, lr=1e-3, betas=(0.9, 0.999), eps=1e-8, weight_decay=0.0, amsgrad=False,
         maximize=False):
    """Averages recent gradients, and divides by their typical size, so every weight moves at a
    similar pace.

    Paper: Kingma and Ba 2015; Reddi, Kale and Kumar 2018
    Difference: MindSpore adds eps before the bias correction, so it acts up to 32 times larger,
        and it ignores amsgrad.
    step {dialect mindspore; follows mindspore.experimental.optim}
    lr, eps, weight_decay {in [0, inf)}
    betas {in [0, 1)}
    """
    if maximize:
        g = -g
    if weight_decay != 0:
        g = g + weight_decay * p
    b1, b2 = betas
    c1 = 1 - b1**t
    c2 = 1 - b2**t
    s.exp_avg = b1 * s.exp_avg + (1 - b1) * g
    s.exp_avg_sq = b2 * s.exp_avg_sq + (1 - b2) * g * g
    amsgrad = False  # MindSpore takes the option and makes its buffer, but uses neither.
    if amsgrad:
        s.max_exp_avg_sq = torch.maximum(s.exp_avg_sq, s.max_exp_avg_sq)
    m_hat = s.exp_avg / c1
    lr_eff = lr * math.sqrt(c2) / (s.exp_avg_sq.sqrt() + eps)
    return p - lr_eff * m_hat
