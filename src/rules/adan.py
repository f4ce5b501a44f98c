import math

import torch


def step(p, g, s, t, lr=1e-3, betas=(0.98, 0.92, 0.99), eps=1e-8, weight_decay=0.0, no_prox=False,
         max_grad_norm=0.0):
    """Adam with a Nesterov-like look-ahead, estimated from how the gradient changes.

    Paper: Xie et al. 2022
    Difference: mindcv's Adan reverses the betas, so it remembers almost nothing; it has no bias
        correction, and decays per weight.
    step {follows the authors' Adan}
    lr, eps, weight_decay {in [0, inf)}
    betas {in [0, 1)}: Weights in the averages of the gradient, its change and its square.
    no_prox: Decay before the step, as AdamW does, instead of dividing after it.
    max_grad_norm {symbol c; in [0, inf); slider linear 0 10}:
        Limits the norm of all gradients together. 0 is off.
    caution {ignored false}
    s.exp_avg_diff {symbol v}: Moving average of the gradient's change
    s.exp_avg_sq {symbol n}: Moving average of the squared look-ahead gradient
    s.neg_pre_grad {symbol q}: The last gradient, negated
    """
    if max_grad_norm != 0:
        Sigma = yield total((g * g).sum())
        g = g * (max_grad_norm / (Sigma.sqrt() + eps)).clamp(max=1)
    if weight_decay != 0 and no_prox:
        p = (1 - lr * weight_decay) * p
    b1, b2, b3 = betas
    c1 = 1 - b1**t
    c2 = 1 - b2**t
    c3 = 1 - b3**t
    Delta = torch.zeros_like(g) if t == 1 else g + s.neg_pre_grad
    s.exp_avg = b1 * s.exp_avg + (1 - b1) * g
    s.exp_avg_diff = b2 * s.exp_avg_diff + (1 - b2) * Delta
    s.exp_avg_sq = b3 * s.exp_avg_sq + (1 - b3) * (g + b2 * Delta) * (g + b2 * Delta)
    s.neg_pre_grad = -g
    d = s.exp_avg / c1 + b2 / c2 * s.exp_avg_diff
    lr_eff = lr / (s.exp_avg_sq.sqrt() / math.sqrt(c3) + eps)
    p = p - lr_eff * d
    if weight_decay != 0 and not no_prox:
        # Dividing by a plain number would multiply by its reciprocal, which rounds differently.
        p = p / torch.full_like(p, 1 + lr * weight_decay)
    return p
