import math


def step(p, g, s, t, lr=2e-3, betas=(0.9, 0.999), eps=1e-8, momentum_decay=4e-3, weight_decay=0.0,
         decoupled_weight_decay=False, maximize=False):
    """Adam with Nesterov's look-ahead, and a momentum that warms up.

    Paper: Dozat 2016
    step {follows torch.optim}
    lr, eps, weight_decay {in [0, inf)}
    betas {in [0, 1)}
    momentum_decay {symbol ψ; in [0, inf); slider log 1e-4 1}:
        How fast the momentum rises from half of β₁ to all of it.
    s.mu_product {symbol P; scalar}

    MindSpore:
    step {dialect mindspore; follows mindspore.experimental.optim}
    lr, eps {in (0, inf)}
    decoupled_weight_decay, maximize {absent}
    """
    if t == 1:
        s.mu_product = 1
    if maximize:
        g = -g
    if weight_decay != 0 and decoupled_weight_decay:
        p = (1 - lr * weight_decay) * p
    elif weight_decay != 0:
        g = g + weight_decay * p
    b1, b2 = betas
    mu_t = b1 * (1 - 0.5 * 0.96 ** (t * momentum_decay))
    mu_next = b1 * (1 - 0.5 * 0.96 ** ((t + 1) * momentum_decay))
    s.mu_product = s.mu_product * mu_t
    c2 = 1 - b2**t
    s.exp_avg = b1 * s.exp_avg + (1 - b1) * g
    s.exp_avg_sq = b2 * s.exp_avg_sq + (1 - b2) * g * g
    d = (1 - mu_t) / (1 - s.mu_product) * g + mu_next / (1 - s.mu_product * mu_next) * s.exp_avg
    lr_eff = lr / (s.exp_avg_sq.sqrt() / math.sqrt(c2) + eps)
    return p - lr_eff * d
