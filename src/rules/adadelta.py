def step(p, g, s, t, lr=1.0, rho=0.9, eps=1e-6, weight_decay=0.0, maximize=False):
    """Sets each weight's rate to the size of its recent steps ÷ the size of its recent gradients.

    Paper: Zeiler 2012
    step {follows torch.optim; pace length 50}
    lr, eps, weight_decay {in [0, inf)}
    lr {slider log 1e-2 1e3}
    rho {in [0, 1]; slider near_one 0 0.999}: How slowly both averages forget.
    s.square_avg {symbol v; magnitude}: Moving average of the squared gradient
    s.acc_delta {symbol a; magnitude}: Moving average of the squared step

    MindSpore:
    step {dialect mindspore; follows mindspore.experimental.optim}
    lr, eps {in (0, inf)}
    s.square_avg is s.accum
    s.acc_delta is s.accum_update
    """
    if maximize:
        g = -g
    if weight_decay != 0:
        g = g + weight_decay * p
    s.square_avg = rho * s.square_avg + (1 - rho) * g * g
    r = ((s.acc_delta + eps) / (s.square_avg + eps)).sqrt()
    s.acc_delta = rho * s.acc_delta + (1 - rho) * (r * g) * (r * g)
    lr_eff = lr * r
    return p - lr_eff * g
