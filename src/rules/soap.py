import math

import torch

# Rounding decides the directions whose eigenvalues are below this share of the largest.
NEGLIGIBLE = 1e-5


def unfolded(x, axis):
    """A matrix with one row for each place along an axis."""
    return x.transpose(0, axis).reshape(x.shape[axis], -1)


def gram(x, axis):
    """For a matrix x, this is x @ x.T along axis 0, and x.T @ x along axis 1."""
    return unfolded(x, axis) @ unfolded(x, axis).T


def rotated(x, bases, sides, is_back):
    """For a matrix x with the bases A and B, this is Aᵀ x B, or A x Bᵀ on the way back."""
    for axis in range(min(x.ndim, 4)):
        if sides[axis]:
            basis = bases[axis] if is_back else bases[axis].T
            x = (basis @ unfolded(x, axis)).reshape(x.transpose(0, axis).shape).transpose(0, axis)
    return x


def scattered(like):
    """A fixed square matrix with no pattern. Its whole numbers are exact on every device."""
    i = torch.arange(1, len(like) + 1, dtype=like.dtype, device=like.device)
    return (torch.outer(1597 * i % 4093, 2531 * i % 4093) % 4093) ** 2 % 4093 - 2046


def orthonormal(columns, spares):
    """Gram-Schmidt. A column that adds no direction gives way to its spare, which also sets the
    sign, so that rounding chooses nothing."""
    lengths = torch.linalg.qr(columns).R.diag().abs()
    basis = torch.linalg.qr(torch.where(lengths > NEGLIGIBLE * lengths.amax(), columns, spares)).Q
    return torch.where((basis * spares).sum(dim=0) < 0, -basis, basis)


def followed(factor, basis, v, axis, t, every):
    """A factor's eigenvectors, from the largest eigenvalue down, and v in their order."""
    if t == 1:
        values, vectors = torch.linalg.eigh(-factor)
        return orthonormal(vectors * values, scattered(factor)), v
    if (t - 1) % every != 0:
        return basis, v
    # One round of power iteration.
    product = factor @ basis
    values = (basis * product).sum(dim=0)
    order = values.clamp(min=NEGLIGIBLE * values.amax()).argsort(descending=True, stable=True)
    basis = orthonormal(product.index_select(1, order), basis.index_select(1, order))
    return basis, v.index_select(axis, order)


def step(p, g, s, t, lr=3e-3, betas=(0.95, 0.95), shampoo_beta=None, eps=1e-8, weight_decay=0.01,
         precondition_frequency=10, max_precondition_dim=10000, precondition_1d=False,
         correct_bias=True, maximize=False):
    """Runs Adam in rotated axes that follow how the gradients vary together. A vector, such as a
    surface's point, is rotated only with precondition_1d.

    Paper: Vyas et al. 2024
    step {follows pytorch_optimizer; embeddings AdamW}
    lr, eps, weight_decay {in [0, inf)}
    betas {in [0, 1)}
    shampoo_beta {symbol β_s; in [0, 1]; example 0.95; slider near_one 0 0.9999}:
        How slowly the factors forget. If it is not set, the second beta is used.
    precondition_frequency {symbol f; integer; in [1, inf); slider linear 1 50}:
        The eigenvectors are refreshed once in this many steps.
    max_precondition_dim {symbol n_max; integer; in [1, inf); slider log 1 10000}:
        A matrix's side is not rotated if it is longer than this.
    precondition_1d: Rotate vectors too.
    correct_bias: Correct both averages for having started at zero.
    merge_dims, normalize_gradient {ignored false}
    data_format {ignored}
    s.exp_avg: Moving average of the gradient
    s.exp_avg_sq: Moving average of the squared gradient, along the eigenvectors
    s.GG_0 {symbol L}: Left factor: a moving average of the products of the gradient's rows
    s.Q_0 {symbol A}: Eigenvectors of the left factor
    s.GG_1 {symbol R}: Right factor: a moving average of the products of the gradient's columns
    s.Q_1 {symbol B}: Eigenvectors of the right factor
    s.GG_2 {symbol L_2}: Factor of the third axis
    s.Q_2 {symbol A_2}: Eigenvectors of the third axis's factor
    s.GG_3 {symbol L_3}: Factor of the fourth axis
    s.Q_3 {symbol A_3}: Eigenvectors of the fourth axis's factor
    """
    if maximize:
        g = -g
    b1, b2 = betas
    beta_s = b2 if shampoo_beta is None else shampoo_beta
    longest = max_precondition_dim if p.ndim > 1 or precondition_1d else 0
    sides = (p.ndim > 0 and p.shape[0] <= longest, p.ndim > 1 and p.shape[1] <= longest,
             p.ndim > 2 and p.shape[2] <= longest, p.ndim > 3 and p.shape[3] <= longest)
    bases = (s.Q_0, s.Q_1, s.Q_2, s.Q_3)
    # The first gradient only gives the eigenvectors.
    s.exp_avg = b1 * s.exp_avg + (1 - b1) * (g if t > 1 else torch.zeros_like(g))
    g_rot = rotated(g, bases, sides, False) if t > 1 else torch.zeros_like(g)
    s.exp_avg_sq = b2 * s.exp_avg_sq + (1 - b2) * g_rot * g_rot
    if t > 1:
        u_rot = rotated(s.exp_avg, bases, sides, False) / (s.exp_avg_sq.sqrt() + eps)
        c = math.sqrt(1 - b2 ** (t - 1)) / (1 - b1 ** (t - 1)) if correct_bias else 1
        p = p - lr * c * rotated(u_rot, bases, sides, True)
        if weight_decay != 0:
            p = (1 - lr * weight_decay) * p
    if sides[0]:
        s.GG_0 = beta_s * s.GG_0 + (1 - beta_s) * gram(g, 0)
        s.Q_0, s.exp_avg_sq = followed(s.GG_0, s.Q_0, s.exp_avg_sq, 0, t, precondition_frequency)
    if sides[1]:
        s.GG_1 = beta_s * s.GG_1 + (1 - beta_s) * gram(g, 1)
        s.Q_1, s.exp_avg_sq = followed(s.GG_1, s.Q_1, s.exp_avg_sq, 1, t, precondition_frequency)
    if sides[2]:
        s.GG_2 = beta_s * s.GG_2 + (1 - beta_s) * gram(g, 2)
        s.Q_2, s.exp_avg_sq = followed(s.GG_2, s.Q_2, s.exp_avg_sq, 2, t, precondition_frequency)
    if sides[3]:
        s.GG_3 = beta_s * s.GG_3 + (1 - beta_s) * gram(g, 3)
        s.Q_3, s.exp_avg_sq = followed(s.GG_3, s.Q_3, s.exp_avg_sq, 3, t, precondition_frequency)
    return p
