import math

import torch


def newton_schulz(u, rows, coefficients, steps, eps):
    """Takes the singular values of u towards 1. It works in bf16, as PyTorch does."""
    a, b, c = coefficients
    x = u.bfloat16().reshape(rows, -1)
    x = x / x.norm().clamp(min=eps)
    # A tall matrix is treated as its transpose, so that the Gram matrix is the smaller square.
    is_tall = x.shape[0] > x.shape[1]
    for _ in range(steps):
        gram = x.T @ x if is_tall else x @ x.T
        polynomial = torch.addmm(gram, gram, gram, beta=b, alpha=c)
        if is_tall:
            x = torch.addmm(x, x, polynomial, beta=a)
        else:
            x = torch.addmm(x, polynomial, x, beta=a)
    return x.reshape(u.shape).type_as(u)


def step(p, g, s, t, lr=1e-3, momentum=0.95, nesterov=True, weight_decay=0.1, ns_steps=5,
         ns_coefficients=(3.4445, -4.775, 2.0315), eps=1e-7, adjust_lr_fn="original"):
    """Evens out a matrix's momentum, so the step is about as large in every direction. On a
    surface, this only fixes the step's length.

    Paper: Jordan et al. 2024; Liu et al. 2025
    step {follows torch.optim; pace length 0.3 4; update spectral; vectors AdamW}
    lr, momentum, weight_decay, eps {in [0, inf)}
    nesterov: Look ahead along the momentum.
    ns_steps {symbol K; integer; in [0, 99]; slider linear 0 12}:
        Rounds of the Newton–Schulz iteration.
    ns_coefficients {symbol a b c; slider linear -6 6}:
        Each round takes a singular value s to as + bs³ + cs⁵.
    adjust_lr_fn {choices original match_rms_adamw spectral_unclamped}:
        How the rate scales with the matrix's shape.
    s.momentum_buffer {symbol b; momentum}: Moving average of the gradient
    """
    rows = p.shape[0] if p.ndim > 1 else 1
    cols = p.numel() // rows
    s.momentum_buffer = momentum * s.momentum_buffer + (1 - momentum) * g
    u = s.momentum_buffer
    if nesterov:
        u = momentum * s.momentum_buffer + (1 - momentum) * g
    o = newton_schulz(u, rows, ns_coefficients, ns_steps, eps)
    if weight_decay != 0:
        p = (1 - lr * weight_decay) * p
    if adjust_lr_fn == "original":
        lr_eff = lr * math.sqrt(max(1, rows / cols))
    elif adjust_lr_fn == "spectral_unclamped":
        lr_eff = lr * math.sqrt(rows / cols)
    else:
        lr_eff = lr * (0.2 * math.sqrt(max(rows, cols)))
    return p - lr_eff * o
