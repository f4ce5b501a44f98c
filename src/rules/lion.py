def step(p, g, s, t, lr=1e-4, betas=(0.9, 0.99), weight_decay=0.0, maximize=False, caution=False):
    """Uses only the sign of a blend of momentum and gradient, so all weights move equally far.

    Paper: Chen et al. 2023
    step {follows the authors' Lion; pace length 0.2}
    lr, weight_decay {in [0, inf)}
    betas {in [0, 1)}: The momentum's share of the blend, and how slowly it forgets.
    corrected_weight_decay {ignored false}
    max_lr_snapshot {ignored}
    """
    if maximize:
        g = -g
    if weight_decay != 0:
        p = (1 - lr * weight_decay) * p
    b1, b2 = betas
    c = b1 * s.exp_avg + (1 - b1) * g
    lr_eff = lr
    if caution:
        agrees = (c.sign() * g > 0).to(g.dtype)
        lr_eff = lr * agrees / agrees.mean().clamp(min=1e-3)
    p = p - lr_eff * c.sign()
    s.exp_avg = b2 * s.exp_avg + (1 - b2) * g
    return p
