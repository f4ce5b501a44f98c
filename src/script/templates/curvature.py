def estimate_curvature(model: Model, step: int) -> None:
    """The batch's size times the squared gradient against labels that are drawn from the model."""
    outputs = model(split(batch_for(step))[0])
    noise = outputs.new_tensor($NOISE).view_as(outputs)
    slopes = $SLOPES
    params = list(model.parameters())
    for param, gradient in zip(params, torch.autograd.grad(outputs, params, slopes)):
        param.curvature = gradient.square() / len(outputs)
