def step(p, g, s, t, lr=1e-3, momentum=0.0, dampening=0.0, nesterov=False, weight_decay=0.0,
         maximize=False):
    """Steps straight downhill. With momentum, it builds up speed like a rolling ball.

    Paper: Polyak 1964; Sutskever et al. 2013
    step {follows torch.optim; pace gradient 1}
    lr, momentum, weight_decay {in [0, inf)}
    dampening {symbol δ}: The share of each new gradient kept out of the velocity.
    nesterov {needs_momentum}: Look ahead along the velocity. Needs momentum, and no dampening.
    s.momentum_buffer {symbol b; momentum}: Velocity: a fading sum of gradients
    s.first {symbol first; first_use}

    MindSpore:
    step {dialect mindspore; follows mindspore.experimental.optim}
    lr {required}
    s.momentum_buffer is s.accum
    s.first is s.stat
    """
    if t == 1:
        s.first = 1
    if maximize:
        g = -g
    if weight_decay != 0:
        g = g + weight_decay * p
    d = g
    if momentum != 0:
        # The velocity starts as the first gradient, undampened.
        s.momentum_buffer = g if s.first == 1 else momentum * s.momentum_buffer + (1 - dampening) * g
        s.first = 0
        if nesterov:
            d = g + momentum * s.momentum_buffer
        else:
            d = s.momentum_buffer
    lr_eff = lr
    return p - lr_eff * d
