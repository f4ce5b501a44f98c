import math


def step(p, g, s, t, lr=1e-3, betas=(0.9, 0.999), eps=1e-8, weight_decay=0.0,
         decoupled_weight_decay=False, maximize=False):
    """Adam with a built-in warm-up: it starts as plain momentum, and fades Adam in.

    Paper: Liu et al. 2020
    step {follows torch.optim; pace gradient 1}
    lr, eps, weight_decay {in [0, inf)}
    betas {in [0, 1)}

    MindSpore:
    step {dialect mindspore; follows mindspore.experimental.optim}
    lr, eps {in (0, inf)}
    decoupled_weight_decay, maximize {absent}
    """
    if maximize:
        g = -g
    if weight_decay != 0 and decoupled_weight_decay:
        p = (1 - lr * weight_decay) * p
    elif weight_decay != 0:
        g = g + weight_decay * p
    b1, b2 = betas
    c1 = 1 - b1**t
    c2 = 1 - b2**t
    # MindSpore takes this difference in f32, where it cancels badly. That is not reproduced.
    rho_inf = 2 / (1 - b2) - 1
    rho = rho_inf - 2 * t * b2**t / c2
    s.exp_avg = b1 * s.exp_avg + (1 - b1) * g
    s.exp_avg_sq = b2 * s.exp_avg_sq + (1 - b2) * g * g
    m_hat = s.exp_avg / c1
    if rho > 5:
        r = math.sqrt((rho - 4) * (rho - 2) * rho_inf / ((rho_inf - 4) * (rho_inf - 2) * rho))
        lr_eff = lr * r * math.sqrt(c2) / (s.exp_avg_sq.sqrt() + eps)
    else:
        lr_eff = lr
    return p - lr_eff * m_hat
