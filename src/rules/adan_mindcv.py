import torch


def step(p, g, s, t, lr=1e-3, betas=(0.98, 0.92, 0.99), eps=1e-8, weight_decay=0.0, loss_scale=None):
    """mindcv's Adan. At its default betas it is nearly sign descent.

    Paper: Xie et al. 2022
    Difference: mindcv's Adan reverses the betas, so it remembers almost nothing; it has no bias
        correction, and decays per weight.
    step {dialect mindspore; follows mindcv.optim; pace length 0.3}
    lr {in [0, inf); alias learning_rate}
    betas {in [0, 1]; alias beta1 beta2 beta3}:
        Weights in the averages of the gradient, its change and its square.
    eps {in (0, inf)}
    weight_decay {in [0, inf)}
    loss_scale {symbol S; in (0, inf); example 128; slider log 1 65536}:
        Gradients are divided by this before use.
    s.moment1 {symbol m; momentum}: Moving average of the gradient
    s.moment2 {symbol v}: Moving average of the gradient's change
    s.moment3 {symbol n; magnitude}: Moving average of the squared look-ahead gradient
    s.prev_gradient {symbol q}: The last gradient
    """
    if loss_scale:
        g = g / loss_scale
    b1, b2, b3 = betas
    # Any step after gradients that sum to zero is taken for the first.
    Sigma = s.prev_gradient.sum()
    Delta = torch.where(Sigma == 0, 0.0, g - s.prev_gradient)
    s.moment1 = (1 - b1) * s.moment1 + b1 * g
    s.moment2 = (1 - b2) * s.moment2 + b2 * Delta
    s.moment3 = (1 - b3) * s.moment3 + b3 * (g + (1 - b2) * Delta) * (g + (1 - b2) * Delta)
    s.prev_gradient = g
    d = s.moment1 + (1 - b2) * s.moment2
    lr_eff = lr / (s.moment3.sqrt() + eps)
    if weight_decay != 0:
        p = (p - lr_eff * d) / (1 + weight_decay * lr_eff)
    else:
        p = p - lr_eff * d
    return p
