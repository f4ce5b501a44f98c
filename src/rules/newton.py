import torch


def step(p, g, s, t, lr=1.0, damping=0.0, saddle_free=False):
    """Jumps to where the gradient would be zero if the loss were a quadratic, even to a saddle.

    Paper: Newton 1669; Dauphin et al. 2014
    step {follows the textbook; pace fixed 1}
    lr {in [0, inf)}: The share of the jump that is taken.
    damping {symbol δ; in [0, inf); slider linear 0 10}:
        Added to the Hessian's diagonal, to shorten the jump where the surface is flat.
    saddle_free: Takes every curvature as positive, so that it moves away from saddles.
    """
    H = yield hessian()
    if saddle_free:
        values, vectors = torch.linalg.eigh(H)
        H = vectors * values.abs() @ vectors.T
    if damping != 0:
        H = H + damping * torch.eye(len(H), dtype=H.dtype)
    d = torch.linalg.solve(H, g)
    return p - lr * d
