def step(p, g, s, t, lr=1e-3, betas=(0.9, 0.999), eps=1e-6, weight_decay=0.0):
    """BERT's AdamW. It has no bias correction, so its first steps are several times the rate.

    Paper: Devlin et al. 2019
    step {dialect mindspore; follows mindspore.nn; pace length 0.3; spares beta gamma}
    lr {in [0, inf); alias learning_rate}
    betas {in (0, 1); alias beta1 beta2; slider near_one 0.1 0.9999}
    eps {in (0, inf)}
    weight_decay {in [0, inf)}
    s.adam_m {symbol m; momentum}: Moving average of the gradient
    s.adam_v {symbol v; magnitude}: Moving average of the squared gradient
    """
    if weight_decay != 0:
        p = (1 - lr * weight_decay) * p
    b1, b2 = betas
    s.adam_m = b1 * s.adam_m + (1 - b1) * g
    s.adam_v = b2 * s.adam_v + (1 - b2) * g * g
    lr_eff = lr / (s.adam_v.sqrt() + eps)
    return p - lr_eff * s.adam_m
