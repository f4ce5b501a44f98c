import math

import torch


def rms(x):
    return x.norm() / math.sqrt(x.numel())


def step(p, g, s, t, lr=1e-2, beta2_decay=-0.8, eps=(0.0, 1e-3), d=1.0, weight_decay=0.0,
         maximize=False):
    """Divides by the gradient's typical size, as RMSprop does, but keeps only one average for each
    row and column of a matrix.

    Paper: Shazeer and Stern 2018
    step {follows torch.optim; pace length 0.3 5; update relative}
    lr {in [0, inf)}: The size of a step, as a share of the weights' own size. At most 1/√t is used.
    beta2_decay {symbol τ; in (-inf, 0]; slider linear -1 0}:
        How fast the averages forget: at step t, the newest gradient's share is t to this power.
    eps {in [0, inf); slider linear 0 0.1; none_is_zero}:
        Lower bounds on the gradient's size and the weights' size. A first entry of 0 means the
        number format's precision.
    d {in [1, inf); slider linear 1 10}: Updates whose root mean square is larger are scaled down.
    weight_decay {in [0, inf)}
    s.row_var {symbol R; magnitude}: Moving average of each row's mean squared gradient
    s.col_var {symbol C; magnitude}: Moving average of each column's mean squared gradient
    s.variance {symbol v; magnitude}: Moving average of the squared gradient
    """
    if maximize:
        g = -g
    eps1, eps2 = eps
    eps1 = eps1 or torch.finfo(p.dtype).eps
    alpha = rms(p).clamp(min=eps2) * min(lr, 1 / math.sqrt(t))
    if weight_decay != 0:
        p = (1 - lr * weight_decay) * p
    beta = 1 - t**beta2_decay
    if p.ndim > 1:
        s.row_var = beta * s.row_var + (1 - beta) * (g * g).mean(dim=-1, keepdim=True)
        s.col_var = beta * s.col_var + (1 - beta) * (g * g).mean(dim=-2, keepdim=True)
        v = s.row_var * s.col_var / s.row_var.mean(dim=-2, keepdim=True).clamp(min=eps1)
    else:
        s.variance = beta * s.variance + (1 - beta) * g * g
        v = s.variance
    sigma = v.sqrt().clamp(min=eps1)
    u = g / sigma
    lr_eff = alpha / (rms(u) / d).clamp(min=1) / sigma
    return p - lr_eff * g
