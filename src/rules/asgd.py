def step(p, g, s, t, lr=1e-2, lambd=1e-4, alpha=0.75, t0=1e6, weight_decay=0.0, maximize=False):
    """SGD with a decaying rate, which keeps the average of its weights from step t0 on.

    Paper: Polyak and Juditsky 1992
    step {follows torch.optim; pace gradient 1}
    lr, weight_decay {in [0, inf)}
    lambd {symbol κ; slider log 1e-6 1}: Shrinks the weights, and sets how soon the rate decays.
    alpha {slider linear 0 1}: The power at which the rate decays.
    t0 {slider log 1 1e6}: The step at which averaging starts.
    s.ax {symbol a}: Average of the weights
    s.eta {symbol η_t; scalar}
    s.mu {symbol μ_t; scalar}

    MindSpore:
    step {dialect mindspore; follows mindspore.experimental.optim}
    lr {in (0, inf)}
    """
    if t == 1:
        s.eta = lr
        s.mu = 1
    if maximize:
        g = -g
    if weight_decay != 0:
        g = g + weight_decay * p
    p = (1 - lambd * s.eta) * p
    lr_eff = s.eta
    p = p - lr_eff * g
    s.ax = p if s.mu == 1 else s.ax + s.mu * (p - s.ax)
    # Both frameworks work these out a step ahead.
    s.eta = lr / (1 + lambd * lr * t) ** alpha
    s.mu = 1 / max(1, t - t0)
    return p
