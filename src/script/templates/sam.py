def sharpness_aware(params: list, measure: Callable[[], torch.Tensor], rho: float, adaptive: bool) -> None:
    """SAM: replaces the gradients by those at the worst point nearby."""
    start = [param.detach().clone() for param in params]
    scales = [point.abs() if adaptive else 1.0 for point in start]
    norm = math.sqrt(sum((scale * param.grad).square().sum() for scale, param in zip(scales, params)))
    for scale, param in zip(scales, params):
        param.data += rho / (norm + 1e-12) * scale**2 * param.grad
        param.grad = None
    measure().backward()
    for point, param in zip(start, params):
        param.data.copy_(point)
