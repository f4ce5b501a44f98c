import math

import torch


def step(p, g, s, t, lr=1.0, betas=(0.9, 0.999), beta3=None, eps=1e-8, weight_decay=0.0,
         decouple=True, d0=1e-6, d_coef=1.0, growth_rate=None, use_bias_correction=False,
         safeguard_warmup=False):
    """Adam that finds its own learning rate, from a growing estimate of the distance to the minimum.

    Paper: Mishchenko and Defazio 2023
    step {follows prodigyopt; pace fixed 1}
    lr {in [0, inf)}: Scales the rate that it finds. It is meant to stay at 1.
    eps, weight_decay {in [0, inf)}
    betas {in [0, 1)}
    beta3 {in [0, 1]; example 0.9995; slider near_one 0 0.9999}:
        How slowly the estimate's sums forget. If it is not set, the second beta's root is used.
    decouple: Shrink the weights directly, as AdamW does, not through the gradient.
    d0 {in (0, inf); slider log 1e-8 1}: The first estimate of the distance.
    d_coef {symbol κ; in (0, inf); slider log 0.1 10}: Scales the estimate of the distance.
    growth_rate {symbol γ; in (0, inf); example 1.02; slider linear 1 2}:
        The most that the estimate is multiplied by in one step.
    use_bias_correction: Correct both averages for having started at zero.
    safeguard_warmup: Keeps a warm-up's small rates from inflating the estimate.
    lr, betas, beta3, d0, d_coef, growth_rate, use_bias_correction {shared}
    slice_p {ignored 1}
    fsdp_in_use {ignored false}
    s.exp_avg: Moving average of the gradient, times the distance
    s.exp_avg_sq: Moving average of the squared gradient, times the squared distance
    s.s: Fading sum of the gradients, weighted by their rates
    s.p0 {symbol θ_0}: The first weights
    s.d {scalar}: The estimate of the distance to the minimum
    s.d_max {scalar}: The largest estimate so far
    s.d_numerator {symbol r; scalar}: Fading sum of the progress along the gradients
    s.k {scalar}: The steps that have had a gradient
    """
    if t == 1:
        s.p0 = p
        s.d = d0
        s.d_max = d0
    if lr == 0:
        return p
    b1, b2 = betas
    if beta3 is None:
        beta3 = math.sqrt(b2)
    if weight_decay != 0 and not decouple:
        g = g + weight_decay * p
    d = s.d
    a = lr * d
    if use_bias_correction:
        a = a * (1 - b2 ** (s.k + 1)).sqrt() / (1 - b1 ** (s.k + 1))
    if b1 != 0:
        s.exp_avg = b1 * s.exp_avg + (1 - b1) * d * g
    s.exp_avg_sq = b2 * s.exp_avg_sq + (1 - b2) * d * d * g * g
    s.s = beta3 * s.s + d / d0 * (d if safeguard_warmup else a) * g
    progress = yield total((g * (s.p0 - p)).sum())
    Sigma = yield total(s.s.abs().sum())
    if Sigma == 0:
        return p
    s.d_numerator = beta3 * s.d_numerator + d / d0 * a * progress
    d_hat = d_coef * s.d_numerator / Sigma
    s.d_max = d_hat.clamp(min=s.d_max)
    if growth_rate is None:
        s.d = s.d_max
    else:
        s.d = s.d_max.clamp(max=growth_rate * (d_hat.clamp(min=d) if d == d0 else d))
    s.k = s.k + 1
    if weight_decay != 0 and decouple:
        p = (1 - a * weight_decay) * p
    return p - a * (s.exp_avg if b1 != 0 else s.d * g) / (s.exp_avg_sq.sqrt() + s.d * eps)
