def total(term: Any) -> tuple[str, Any]:
    return "total", term


def curvature() -> tuple[str, None]:
    return "curvature", None


def hessian() -> tuple[str, None]:
    return "hessian", None


class State:
    """A tensor's entries in `optimizer.state`. Each is a zero of rank 0 until it is assigned."""

    def __init__(self, entries: dict[str, Any], param: torch.Tensor) -> None:
        vars(self).update(_entries=entries, _param=param)

    def __getitem__(self, name: str) -> Any:
        return self._entries[name] if name in self._entries else self._param.new_zeros(())

    def __setitem__(self, name: str, value: Any) -> None:
        self._entries[name] = value

    __getattr__, __setattr__ = __getitem__, __setitem__


@contextlib.contextmanager
def defaults_like(param: torch.Tensor) -> Generator[None, None, None]:
    """Gives the tensors that a rule makes, such as torch.eye's, the parameter's dtype and device."""
    dtype = torch.get_default_dtype()
    torch.set_default_dtype(param.dtype)
    try:
        with param.device:
            yield
    finally:
        torch.set_default_dtype(dtype)


class RuleOptimizer(torch.optim.Optimizer):
    """Calls `rule` for each parameter that has a gradient, with the options of its group.

    A rule that yields `curvature()` or `hessian()` is given `param.curvature` or `param.hessian`.
    Set that before the step, as the backward pass sets `param.grad`.
    """

    rule: Callable[..., Any]
    counter = "step"  # The entry of a tensor's state that counts its updates.

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = None if closure is None else closure()
        names = list(inspect.signature(self.rule).parameters)[4:]
        updates = [
            (param, self._update(param, {name: group[name] for name in names if name in group}))
            for group in self.param_groups
            for param in group["params"]
            if param.grad is not None
        ]
        # Every update runs until it ends or asks for a total. Then those that wait get the sum.
        answer = None
        while updates:
            waiting, terms = [], []
            for param, update in updates:
                with defaults_like(param), contextlib.suppress(StopIteration):
                    terms.append(update.send(answer))
                    waiting.append((param, update))
            updates, answer = waiting, sum(terms)
        return loss

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """PyTorch casts all state to its parameter's dtype, but a rule's state keeps its own."""
        super().load_state_dict(state_dict)
        for saved, group in zip(state_dict["param_groups"], self.param_groups):
            for key, param in zip(saved["params"], group["params"]):
                for name, value in state_dict["state"].get(key, {}).items():
                    if torch.is_tensor(value):
                        self.state[param][name] = value.to(param.device, copy=True)

    def _update(self, param: torch.Tensor, options: dict[str, Any]) -> Generator[Any, Any, None]:
        state = self.state[param]
        t = state[self.counter] = state.get(self.counter, 0) + 1
        # Copies, since a rule may change its arguments, or keep them in its state.
        p, g = param.detach().clone(), param.grad.to_dense().clone()
        result, answer = self.rule(p, g, State(state, param), t, **options), None
        while inspect.isgenerator(result):
            try:
                request, term = result.send(answer)
            except StopIteration as end:
                result = end.value
                break
            if request == "total":
                answer = yield term
                answer = answer.clone() if torch.is_tensor(answer) else answer
            elif hasattr(param, request):
                answer = getattr(param, request).clone()
            else:
                raise RuntimeError(f"The rule yields {request}(). Set param.{request} before this step.")
        param.copy_(result)
