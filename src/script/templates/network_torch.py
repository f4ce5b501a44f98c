def new_model() -> Model:
    model = Model()
    for name, values in first_values().items():
        param = model.get_parameter(name)
        param.data.copy_(torch.tensor(values).view_as(param))
    return model


def split(rows: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    $SPLIT


def criterion(outputs: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return $CRITERION


def loss_at(model: Model, step: int) -> torch.Tensor:
    x, y = split(batch_for(step))
    return criterion(model(x$STEP), y)


@torch.no_grad()
def outcome(model: Model, loss: torch.Tensor) -> dict:
    x, y = split(TEST)
    outputs = model(x)
    metrics = {
        "test_loss": criterion(outputs, y).item()$ACCURACY,
    }
    return {"loss": loss.item(), "metrics": metrics}
