"""Random runs on one small network: options, nested schedules, groups and changes."""

from random import Random

from cases.seeded import schedule
from fixture_files import Json

STEPS = 24
BATCH = 2
# Sixteenths are exact in f32, so no reader rounds them.
ROWS: Json = {
    "x": {
        "data": [n / 16 for n in (9, -14, 3, 20, -17, 6, 12, 11, -5, -8, 1, 15)],
        "shape": [6, 2],
    },
    "y": [n / 16 for n in (-11, 18, 7, 2, -6, 13)],
}
WEIGHTS: Json = {
    "fc1.weight": {"data": [0.5, -0.25, 0.375, 0.75], "shape": [2, 2]},
    "fc1.bias": {"data": [0.125, -0.0625], "shape": [2]},
    "fc2.weight": {"data": [-0.625, 0.4375], "shape": [1, 2]},
    "fc2.bias": {"data": [0.1875], "shape": [1]},
}
PROBLEM: Json = {
    "kind": "network",
    "data": ROWS | {"task": "regress", "test": ROWS},
    "model": {"kind": "mlp", "hidden": [2], "activation": "tanh", "weights": WEIGHTS},
    "batch_size": BATCH,
    "shuffle": False,
}

ADAM = ["betas", "eps", "weight_decay", "maximize"]
# Muon is left out, since it rounds to bf16 and so cannot be held to f64's tolerance.
OPTIMIZERS = {
    "SGD": ["momentum", "dampening", "nesterov", "weight_decay", "maximize"],
    "ASGD": ["lambd", "alpha", "t0", "weight_decay", "maximize"],
    "Rprop": ["etas", "step_sizes", "maximize"],
    "Adagrad": ["lr_decay", "initial_accumulator_value", "eps", "weight_decay", "maximize"],
    "Adadelta": ["rho", "eps", "weight_decay", "maximize"],
    "RMSprop": ["alpha", "eps", "momentum", "centered", "weight_decay", "maximize"],
    "Adam": [*ADAM, "amsgrad", "decoupled_weight_decay"],
    "AdamW": [*ADAM, "amsgrad"],
    "Adamax": ADAM,
    "NAdam": [*ADAM, "momentum_decay", "decoupled_weight_decay"],
    "RAdam": [*ADAM, "decoupled_weight_decay"],
    "Adan": ["betas", "eps", "weight_decay", "no_prox"],
    "Lion": ["betas", "weight_decay", "maximize"],
    "AdamWScheduleFree": ["betas", "eps", "weight_decay", "warmup_steps", "r", "weight_lr_power"],
}
FLAGS = {"nesterov", "maximize", "centered", "amsgrad", "decoupled_weight_decay", "no_prox"}
SPANS = {
    "lr": (0.005, 0.1),
    "momentum": (0.3, 0.9),
    "dampening": (0.1, 0.5),
    "weight_decay": (0.01, 0.3),
    "lambd": (0.001, 0.1),
    "alpha": (0.6, 0.95),
    "t0": (1, 10),
    "lr_decay": (0.01, 0.2),
    "initial_accumulator_value": (0.1, 1),
    "eps": (1e-4, 1e-2),
    "rho": (0.5, 0.95),
    "momentum_decay": (0.001, 0.1),
    "r": (0.5, 2),
    "weight_lr_power": (0.5, 3),
}
# PyTorch makes its buffers on the first step, and reads some options only then.
CHANGEABLE = {"lr", "betas", "eps", "weight_decay", "maximize", "alpha", "rho", "etas", "lr_decay"}
FACTORS = [
    "StepLR",
    "MultiStepLR",
    "ConstantLR",
    "LinearLR",
    "ExponentialLR",
    "PolynomialLR",
    "CosineAnnealingLR",
]
CURVES = ["CosineAnnealingWarmRestarts", "CyclicLR", "OneCycleLR"]


class Dice(Random):
    """Draws one run. PyTorch may refuse it, and then the next is drawn."""

    def run(self) -> Json:
        self.optimizer = self.choice([*OPTIMIZERS, "SGD", "SGD", "Adam"])
        own = OPTIMIZERS[self.optimizer]
        self.cycles = "betas" in own or "momentum" in own
        run: Json = {"optimizer": self.optimizer, "options": self._options(own, 0.4)}
        run["options"] |= self._options(["lr"], 1)
        patterns = self.sample(["fc1.weight", "fc2.weight", "*.bias"], self.choice([0, 0, 1, 2, 3]))
        # Adagrad reads its first sum from the defaults, and PyTorch checks no group's nesterov.
        shared = {"initial_accumulator_value", "nesterov", "dampening"}
        by_group = ["lr", *(name for name in own if name not in shared)]
        if patterns:
            run["groups"] = [{"params": it, **self._options(by_group, 0.4)} for it in patterns]
        self.groups = min(3, len(patterns) + 1)
        if self.random() < 0.9:
            kinds = [*FACTORS, *CURVES, *["ReduceLROnPlateau"] * 2, *["ChainedScheduler"] * 4]
            run["schedule"] = self._schedule([*kinds, *["SequentialLR"] * 10], STEPS)
        if self.random() < 0.4:
            names = [name for name in ["lr", *own] if name in CHANGEABLE]
            if run.get("schedule", {}).get("schedule") == "ReduceLROnPlateau":
                names.remove("lr")
            if self.optimizer == "SGD":
                names.append("momentum")
            steps = sorted(self.sample(range(1, STEPS), self.randint(1, 2)))
            run["changes"] = [{"step": it, "options": self._options(names, 0.4)} for it in steps]
        if self.random() < 0.2:
            run["clip"] = {self.choice(["norm", "value"]): self._number(0.2, 1)}
        return run

    def _number(self, low: float, high: float) -> float:
        return float(f"{self.uniform(low, high):.2g}")

    def _options(self, names: list[str], chance: float) -> Json:
        return {name: self._option(name) for name in names if self.random() < chance}

    def _option(self, name: str) -> object:
        if name in FLAGS:
            return self.random() < 0.7
        if name == "betas":
            return [self._number(0.5, 0.98) for _ in range(3 if self.optimizer == "Adan" else 2)]
        if name == "etas":
            return [self._number(0.3, 0.8), self._number(1.1, 1.5)]
        if name == "step_sizes":
            return [self._number(1e-4, 1e-2), self._number(0.05, 0.2)]
        return self.randint(0, 6) if name == "warmup_steps" else self._number(*SPANS[name])

    def _per_group(self, low: float, high: float) -> object:
        entries = [self._number(low, high) for _ in range(self.groups)]
        return entries if self.random() < 0.4 else entries[0]

    def _schedule(self, kinds: list[str], length: int, *, chained: bool = False) -> Json:
        """`length` is the most steps that it will run."""
        name = self.choice(kinds)
        if name == "ChainedScheduler":
            factors = [*FACTORS, *["CosineAnnealingLR"] * 3]
            count = self.randint(1, 4)
            members = [self._schedule(factors, length, chained=True) for _ in range(count)]
            return schedule(name, schedulers=members)
        if name == "SequentialLR":
            return self._sequence(length)
        required, optional = self._arguments(name, length)
        if chained:
            optional.pop("eta_min", None)
        chosen = {key: value for key, value in optional.items() if self.random() < 0.6}
        return schedule(name, **required, **chosen)

    def _sequence(self, length: int) -> Json:
        steps = [0, 1, 2, *range(length)]
        milestones = sorted(self.choices(steps, k=self.randint(1, 3)))
        members = []
        for begins, ends in zip([0, *milestones], [*milestones, length], strict=True):
            kinds = [*FACTORS, *CURVES, *CURVES]
            if begins == 0 and length < STEPS + 2:
                kinds += ["ChainedScheduler", "SequentialLR"] * 2
            member = self.choice(kinds)
            # A sequence that opens another runs a step ahead.
            turn = length + 1 if member == "SequentialLR" else ends - begins
            members.append(self._schedule([member], turn))
        return schedule("SequentialLR", schedulers=members, milestones=milestones)

    def _arguments(self, name: str, length: int) -> tuple[Json, Json]:
        """Those that are always given, and those that may be."""
        short, total = self.randint(1, 8), {"total_iters": self.randint(0, 12)}
        gamma, eta_min = {"gamma": self._number(0.5, 1)}, {"eta_min": self._number(0.001, 0.02)}
        peak = {"max_lr": self._per_group(0.05, 0.2)}
        momenta = {
            "base_momentum": self._per_group(0.5, 0.7),
            "max_momentum": self._per_group(0.7, 0.9),
        }
        peak |= {} if self.cycles and self.random() < 0.8 else {"cycle_momentum": False}
        table: dict[str, tuple[Json, Json]] = {
            "StepLR": ({"step_size": short}, gamma),
            "MultiStepLR": ({"milestones": self.choices(range(12), k=self.randint(0, 3))}, gamma),
            "ConstantLR": ({}, total | {"factor": self._number(0.1, 1)}),
            "LinearLR": (
                {},
                total
                | {"start_factor": self._number(0.1, 1), "end_factor": self.choice([0, 0.4, 1])},
            ),
            "ExponentialLR": (gamma, {}),
            "PolynomialLR": ({}, total | {"power": self._number(0.5, 3)}),
            "CosineAnnealingLR": ({"T_max": short}, eta_min),
            "CosineAnnealingWarmRestarts": ({"T_0": short}, eta_min | {"T_mult": 2}),
            "CyclicLR": (
                peak | {"base_lr": self._per_group(0.005, 0.04), "step_size_up": short},
                momenta
                | gamma
                | {
                    "step_size_down": self.randint(0, 6),
                    "mode": self.choice(["triangular2", "exp_range"]),
                },
            ),
            # Past its end PyTorch's raises an error, and the engine's stays.
            "OneCycleLR": (
                peak | {"total_steps": max(4, length + self.choice([0, 0, 3]))},
                momenta
                | {
                    "pct_start": self._number(0.1, 0.45),
                    "anneal_strategy": "linear",
                    "div_factor": self._number(2, 10),
                    "final_div_factor": self._number(2, 100),
                    "three_phase": True,
                },
            ),
            "ReduceLROnPlateau": (
                {"patience": self.randint(0, 2), "threshold": self._number(0.01, 0.3)},
                {
                    "factor": self._number(0.3, 0.8),
                    "mode": "max",
                    "threshold_mode": "abs",
                    "cooldown": 1,
                    "min_lr": self._per_group(0.001, 0.03),
                },
            ),
        }
        return table[name]
