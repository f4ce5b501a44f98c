import torch


def step(p, g, s, t, lr=1e-4, betas=(0.965, 0.99), rho=0.04, weight_decay=0.1, update_period=10,
         maximize=False):
    """Divides the average gradient by the loss's curvature, and clips each weight's step.

    Paper: Liu et al. 2023
    step {follows the authors' SophiaG; pace length 0.3}
    lr, weight_decay {in [0, inf)}
    betas {in [0, 1)}: How slowly the averages of the gradient and the curvature forget.
    rho {in [0, inf); slider log 1e-3 100}: Scales the curvature. The larger it is, the fewer steps
        are clipped.
    update_period {symbol k; integer; in [1, inf); slider linear 1 50}:
        The curvature is measured once in this many steps. Until the first time, every step is clipped.
    s.hessian {symbol h; magnitude}: Moving average of the Hessian's diagonal
    """
    if maximize:
        g = -g
    if weight_decay != 0:
        p = (1 - lr * weight_decay) * p
    b1, b2 = betas
    s.exp_avg = b1 * s.exp_avg + (1 - b1) * g
    if t == 1:
        s.hessian = torch.zeros_like(p)
    u = (s.exp_avg / (rho * s.hessian + 1e-15)).clamp(-1, 1)
    if t % update_period == 0:
        h_hat = yield curvature()
        s.hessian = b2 * s.hessian + (1 - b2) * (-h_hat if maximize else h_hat).clamp(min=0)
    return p - lr * u
