import math

import torch


def step(p, g, s, t, lr=1e-3, betas=(0.9, 0.999), eps=1e-6, weight_decay=0.01, max_grad_norm=1.0,
         bias_correction=True, grad_averaging=True, trust_clip=False, always_adapt=False):
    """Takes Adam's direction, and sizes each tensor's step in proportion to its weights.

    Paper: You et al. 2020
    step {follows timm.optim; pace length 0.1 1; update relative}
    lr, eps, weight_decay {in [0, inf)}
    betas {in [0, 1)}
    max_grad_norm {symbol c; in [0, inf); slider linear 0 10; none_is_zero}:
        Limits the norm of all gradients together. 0 is off.
    bias_correction: Correct both averages for having started at zero.
    grad_averaging: Average the gradients. Otherwise they are summed, as in SGD's momentum.
    trust_clip: Never let the trust ratio lengthen a step.
    always_adapt: Use the trust ratio without weight decay too, as the paper does.
    caution, decoupled_decay, corrected_weight_decay {ignored false}
    max_lr_snapshot {ignored}
    """
    if max_grad_norm:
        Sigma = yield total((g * g).sum())
        g = g / (Sigma.sqrt() / max_grad_norm).clamp(min=1)
    b1, b2 = betas
    c1 = 1 - b1**t if bias_correction else 1
    c2 = 1 - b2**t if bias_correction else 1
    s.exp_avg = b1 * s.exp_avg + ((1 - b1) * g if grad_averaging else g)
    s.exp_avg_sq = b2 * s.exp_avg_sq + (1 - b2) * g * g
    sigma = s.exp_avg_sq.sqrt() / math.sqrt(c2) + eps
    u = s.exp_avg / c1 / sigma
    if weight_decay != 0:
        u = u + weight_decay * p
    q = 1
    if weight_decay != 0 or always_adapt:
        norm_theta = p.norm()
        norm_u = u.norm()
        q = torch.where((norm_theta > 0) & (norm_u > 0), norm_theta / norm_u, 1)
        if trust_clip:
            q = q.clamp(max=1)
    lr_eff = lr * q / sigma
    return p - lr * q * u
