import torch


def step(p, g, s, t, lr=2e-3, betas=(0.9, 0.999), eps=1e-8, weight_decay=0.0, maximize=False):
    """Adam, dividing by the largest recent gradient instead of the typical one.

    Paper: Kingma and Ba 2015
    step {follows torch.optim; pace length 2}
    lr, eps, weight_decay {in [0, inf)}
    betas {in [0, 1)}
    s.exp_inf {symbol u; magnitude}: Fading maximum of the gradient's size

    MindSpore:
    step {dialect mindspore; follows mindspore.experimental.optim}
    lr, eps {in (0, inf)}
    """
    if maximize:
        g = -g
    if weight_decay != 0:
        g = g + weight_decay * p
    b1, b2 = betas
    c1 = 1 - b1**t
    s.exp_avg = b1 * s.exp_avg + (1 - b1) * g
    s.exp_inf = torch.maximum(b2 * s.exp_inf, g.abs() + eps)
    m_hat = s.exp_avg / c1
    lr_eff = lr / s.exp_inf
    return p - lr_eff * m_hat
