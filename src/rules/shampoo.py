import torch


def unfolded(x, axis):
    """A matrix with one row for each place along an axis."""
    return x.transpose(0, axis).reshape(x.shape[axis], -1)


def gram(x, axis):
    """For a matrix x, this is x @ x.T along axis 0, and x.T @ x along axis 1."""
    return unfolded(x, axis) @ unfolded(x, axis).T


def multiplied(x, matrix, axis):
    """For a matrix x, this is matrix @ x along axis 0, and x @ matrix.T along axis 1."""
    return (matrix @ unfolded(x, axis)).reshape(x.transpose(0, axis).shape).transpose(0, axis)


def first_factors(x, axis, eps):
    n = x.shape[axis]
    return (eps * torch.eye(n, dtype=x.dtype, device=x.device),
            torch.zeros(n, n, dtype=x.dtype, device=x.device))


def inverse_root(matrix, degree, eps):
    values, vectors = torch.linalg.eigh(matrix)
    # No true eigenvalue is below eps. Rounding beside the largest hides any that is far smaller.
    least = (torch.finfo(matrix.dtype).eps * values.amax()).clamp(min=eps)
    return vectors * values.abs().maximum(least) ** (-1 / degree) @ vectors.T


def step(p, g, s, t, lr=1e-3, momentum=0.0, weight_decay=0.0, weight_decouple=False,
         matrix_eps=1e-6, preconditioning_compute_steps=1, maximize=False):
    """Adagrad with matrices: it undoes the correlations between the gradient's rows, and between
    its columns.

    Paper: Gupta, Koren and Singer 2018
    step {follows pytorch_optimizer; pace length 5 30; update spectral; embeddings AdamW}
    lr, weight_decay {in [0, inf)}
    momentum {in [0, 1]}: The share of the last direction that is mixed into the gradient.
    weight_decouple: Shrink the weights directly, as AdamW does, not through the gradient.
    matrix_eps {symbol ε; in [0, inf); slider log 1e-12 1}:
        The initial diagonal of each factor, which keeps it invertible.
    preconditioning_compute_steps {symbol n; integer; in [1, inf); slider linear 1 50}:
        Steps between updates of the inverse roots. No weight moves until the first.
    fixed_decay {ignored false}
    s.pre_cond_0 {symbol L}: Left factor: the sum of the products of the gradient's rows
    s.inv_pre_cond_0 {symbol P}: Inverse root of the left factor
    s.pre_cond_1 {symbol R}: Right factor: the sum of the products of the gradient's columns
    s.inv_pre_cond_1 {symbol Q}: Inverse root of the right factor
    s.pre_cond_2 {symbol L_2}: Factor of the third axis
    s.inv_pre_cond_2 {symbol P_2}: Inverse root of the third axis's factor
    s.pre_cond_3 {symbol L_3}: Factor of the fourth axis
    s.inv_pre_cond_3 {symbol P_3}: Inverse root of the fourth axis's factor
    s.momentum_buffer {symbol b; momentum}: The preconditioned gradient
    """
    if maximize:
        g = -g
    if momentum != 0 and t > 1:
        g = (1 - momentum) * g + momentum * s.momentum_buffer
    if weight_decay != 0:
        if weight_decouple:
            p = (1 - lr * weight_decay) * p
        else:
            g = g + weight_decay * p
    if p.ndim == 0 or p.ndim > 4:
        g = g.flatten(min(p.ndim, 3))
    if t == 1:
        s.pre_cond_0, s.inv_pre_cond_0 = first_factors(g, 0, matrix_eps)
    s.pre_cond_0 = s.pre_cond_0 + gram(g, 0)
    if t % preconditioning_compute_steps == 0:
        s.inv_pre_cond_0 = inverse_root(s.pre_cond_0, 2 * g.ndim, matrix_eps)
    u = multiplied(g, s.inv_pre_cond_0, 0)
    if g.ndim > 1:
        if t == 1:
            s.pre_cond_1, s.inv_pre_cond_1 = first_factors(g, 1, matrix_eps)
        s.pre_cond_1 = s.pre_cond_1 + gram(g, 1)
        if t % preconditioning_compute_steps == 0:
            s.inv_pre_cond_1 = inverse_root(s.pre_cond_1, 2 * g.ndim, matrix_eps)
        u = multiplied(u, s.inv_pre_cond_1, 1)
    if g.ndim > 2:
        if t == 1:
            s.pre_cond_2, s.inv_pre_cond_2 = first_factors(g, 2, matrix_eps)
        s.pre_cond_2 = s.pre_cond_2 + gram(g, 2)
        if t % preconditioning_compute_steps == 0:
            s.inv_pre_cond_2 = inverse_root(s.pre_cond_2, 2 * g.ndim, matrix_eps)
        u = multiplied(u, s.inv_pre_cond_2, 2)
    if g.ndim > 3:
        if t == 1:
            s.pre_cond_3, s.inv_pre_cond_3 = first_factors(g, 3, matrix_eps)
        s.pre_cond_3 = s.pre_cond_3 + gram(g, 3)
        if t % preconditioning_compute_steps == 0:
            s.inv_pre_cond_3 = inverse_root(s.pre_cond_3, 2 * g.ndim, matrix_eps)
        u = multiplied(u, s.inv_pre_cond_3, 3)
    s.momentum_buffer = u.reshape(p.shape)
    return p - lr * s.momentum_buffer
