def diverged(loss: torch.Tensor, *optimizers: torch.optim.Optimizer) -> bool:
    tensors = [loss]
    for optimizer in optimizers:
        tensors += [param for group in optimizer.param_groups for param in group["params"]]
        for state in optimizer.state.values():
            tensors += [it for it in state.values() if torch.is_tensor(it) and it.dim() > 0]
    return not all(tensor.abs().max() <= 1e30 for tensor in tensors)
