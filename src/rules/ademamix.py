import math


def step(p, g, s, t, lr=1e-3, betas=(0.9, 0.999, 0.9999), alpha=5.0, t_alpha_beta3=None, eps=1e-8,
         weight_decay=0.0, weight_decouple=False, maximize=False):
    """Adam with a second, much slower average of the gradient, so that old gradients still count.

    Paper: Pagliardini, Ablin and Grangier 2024
    step {follows pytorch_optimizer}
    lr, eps, weight_decay {in [0, inf)}
    betas {in [0, 1)}: How slowly the averages forget: the gradient's, its square's and the slow one.
    alpha {in [0, inf); slider linear 0 20}: The weight of the slow average.
    t_alpha_beta3 {symbol T; in (0, inf); example 1000; slider log 10 1e5}:
        The steps over which alpha and the third beta warm up.
    weight_decouple: Shrink the weights directly, as AdamW does, not through the gradient.
    fixed_decay {ignored false}
    s.exp_avg_slow {symbol s}: Slow moving average of the gradient
    """
    if maximize:
        g = -g
    if weight_decay != 0:
        if weight_decouple:
            p = (1 - lr * weight_decay) * p
        else:
            g = g + weight_decay * p
    b1, b2, b3 = betas
    alpha_t, beta_t = alpha, b3
    if t_alpha_beta3 is not None and t < t_alpha_beta3:
        x = t / t_alpha_beta3
        alpha_t = alpha * x
        # The half-life grows in a straight line.
        beta_t = min(b3, math.exp(1 / ((1 - x) / math.log(b1) + x / math.log(b3))))
    c1 = 1 - b1**t
    c2 = 1 - b2**t
    s.exp_avg = b1 * s.exp_avg + (1 - b1) * g
    s.exp_avg_sq = b2 * s.exp_avg_sq + (1 - b2) * g * g
    s.exp_avg_slow = beta_t * s.exp_avg_slow + (1 - beta_t) * g
    lr_eff = lr / (s.exp_avg_sq.sqrt() / math.sqrt(c2) + eps)
    return p - lr_eff * (s.exp_avg / c1 + alpha_t * s.exp_avg_slow)
