def in_16_bits(model: torch.nn.Module, dtype: torch.dtype, *, autocast: bool) -> None:
    """Runs the model under autocast, or else as after model.to(dtype). Its outputs go to the loss in f32."""
    if not autocast:
        for param in model.parameters():
            param.data = param.data.to(dtype)
    for module in model.modules():
        if isinstance(module, torch.nn.LayerNorm | torch.nn.RMSNorm):
            # Autocast has a norm in f32 on a GPU, and this does the same on the CPU.
            module.register_forward_pre_hook(lambda norm, inputs: inputs[0].to(norm.weight))
    forward = model.forward

    def rounded(x: torch.Tensor, *step: int) -> torch.Tensor:
        with torch.autocast(x.device.type, dtype, enabled=autocast):
            return forward(x if autocast or not x.is_floating_point() else x.to(dtype), *step).float()

    model.forward = rounded


def hold_in(dtype: torch.dtype, *optimizers: torch.optim.Optimizer) -> None:
    """A fused kernel works in f32, and rounds only what it stores. Converting around a step does that for any rule."""
    for optimizer in optimizers:
        for param in (param for group in optimizer.param_groups for param in group["params"]):
            state = [it for it in optimizer.state[param].values() if torch.is_tensor(it) and it.dim() > 0]
            for tensor in (param, param.grad, *state):
                tensor.data = tensor.data.to(dtype)
