import math


def step(p, g, s, t, lr=0.0025, betas=(0.9, 0.999), eps=1e-8, weight_decay=0.0, warmup_steps=0,
         r=0.0, weight_lr_power=2.0):
    """AdamW that averages its weights over time, so it needs no learning rate schedule.

    p is the point where gradients are taken, as in the package's train mode.

    Paper: Defazio et al. 2024
    step {follows schedulefree; pace length 3}
    lr, eps, weight_decay, warmup_steps, r, weight_lr_power {in [0, inf)}
    betas {in [0, 1)}: How near the average the weights stay, and how slowly squares forget.
    warmup_steps {symbol T; integer; slider linear 0 200}: Steps over which the rate rises from zero.
    r {slider linear 0 4}: Each step counts in the average by its number to this power.
    weight_lr_power {symbol p; slider linear 0 4}:
        Each step counts in the average by its rate to this power.
    k {ignored 0}
    train_mode {ignored false true}
    weight_sum {ignored 0}
    lr_max {ignored -1}
    scheduled_lr {ignored 0}
    s.z: The fast point, which takes plain steps
    s.exp_avg_sq: Moving average of the squared gradient
    s.lr_max {scalar}
    s.weight_sum {symbol W; scalar}
    """
    if t == 1:
        s.z = p
        s.lr_max = -1
    b1, b2 = betas
    lr_t = lr
    if warmup_steps != 0:
        lr_t = lr * min(1, t / warmup_steps)
    s.lr_max = max(lr_t, s.lr_max)
    w = t**r * s.lr_max**weight_lr_power
    s.weight_sum = s.weight_sum + w
    c = w / s.weight_sum if s.weight_sum > 0 else 0
    c2 = 1 - b2**t
    s.exp_avg_sq = b2 * s.exp_avg_sq + (1 - b2) * g * g
    lr_eff = lr_t / (s.exp_avg_sq.sqrt() / math.sqrt(c2) + eps)
    if weight_decay != 0:
        d = lr_eff * g + lr_t * weight_decay * p
    else:
        d = lr_eff * g
    p = p + c * (s.z - p) - (1 - b1 * (1 - c)) * d
    s.z = s.z - d
    return p
