import math

import torch


def step(p, g, s, t, lr=1e-3, betas=(0.9, 0.999), eps=1e-8, weight_decay=1e-2, amsgrad=False,
         maximize=False, caution=False):
    """Adam, with weight decay that shrinks the weights directly, not through the gradient.

    Paper: Loshchilov and Hutter 2019
    step {follows torch.optim}
    lr, eps, weight_decay {in [0, inf)}
    betas {in [0, 1)}
    decoupled_weight_decay {ignored true}

    MindSpore:
    step {dialect mindspore; follows mindspore.experimental.optim}
    caution {absent}
    """
    if maximize:
        g = -g
    if weight_decay != 0:
        p = (1 - lr * weight_decay) * p
    b1, b2 = betas
    c1 = 1 - b1**t
    c2 = 1 - b2**t
    s.exp_avg = b1 * s.exp_avg + (1 - b1) * g
    s.exp_avg_sq = b2 * s.exp_avg_sq + (1 - b2) * g * g
    v = s.exp_avg_sq
    if amsgrad:
        s.max_exp_avg_sq = torch.maximum(v, s.max_exp_avg_sq)
        v = s.max_exp_avg_sq
    m_hat = s.exp_avg / c1
    if caution:
        agrees = (m_hat * g > 0).to(g.dtype)
        m_hat = m_hat * agrees / agrees.mean().clamp(min=1e-3)
    lr_eff = lr / (v.sqrt() / math.sqrt(c2) + eps)
    return p - lr_eff * m_hat
