def step(p, g, s, t, lr=1e-2, alpha=0.99, eps=1e-8, momentum=0.0, centered=False, weight_decay=0.0,
         maximize=False):
    """Divides each gradient by its recent typical size, so every weight moves at a similar pace.

    Paper: Tieleman and Hinton 2012; Graves 2013
    step {follows torch.optim; pace length 0.3}
    lr, alpha, eps, momentum, weight_decay {in [0, inf)}
    alpha: How slowly the average of squares forgets.
    centered: Divide by the gradient's standard deviation, not its size.
    s.square_avg {symbol v; magnitude}: Moving average of the squared gradient
    s.grad_avg {symbol a}: Moving average of the gradient
    s.momentum_buffer {symbol b; momentum}: Velocity: a fading sum of scaled gradients

    MindSpore:
    step {dialect mindspore; follows mindspore.experimental.optim}
    lr, eps {in (0, inf)}
    s.square_avg is s.mean_square
    s.grad_avg is s.mean_grad
    s.momentum_buffer is s.moment
    """
    if maximize:
        g = -g
    if weight_decay != 0:
        g = g + weight_decay * p
    s.square_avg = alpha * s.square_avg + (1 - alpha) * g * g
    var = s.square_avg
    if centered:
        # Rounding can take the variance below zero. Both frameworks then give NaN too.
        s.grad_avg = alpha * s.grad_avg + (1 - alpha) * g
        var = s.square_avg - s.grad_avg * s.grad_avg
    if momentum != 0:
        s.momentum_buffer = momentum * s.momentum_buffer + g / (var.sqrt() + eps)
        lr_eff = lr
        d = s.momentum_buffer
    else:
        lr_eff = lr / (var.sqrt() + eps)
        d = g
    return p - lr_eff * d
