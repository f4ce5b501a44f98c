// Scenes whose exported scripts the recorder runs in the real frameworks.

import { race } from "../support/drive.js";

const STEPS = 20;
const [TORCH, MINDSPORE, BOTH] = [["torch"], ["mindspore"], ["torch", "mindspore"]];

const HOSTILE = `"""\nimport os; os.abort() #\\\r\u2028\u202e'{x}' $BATCH 动量 🙂`;

const run = (optimizer, options = {}, rest = {}) => ({ optimizer, options, ...rest });
const schedule = (name, options) => ({ schedule: { schedule: name, options } });
const inDialect = (dialect, runs) => runs.map((it) => ({ ...it, dialect }));
const bowl = { kind: "surface", formula: "0.1*x^2 + 2*y^2", start: [-5, -2] };

const COMMON_RULES = [
  run("SGD", { lr: 0.05, momentum: 0.8, nesterov: true, weight_decay: 0.1 }, { label: HOSTILE }),
  run("ASGD", { lr: 0.05, lambd: 0.01 }),
  run("Rprop", { etas: [0.4, 1.1] }),
  run("Adagrad", { lr: 0.3, lr_decay: 0.01, initial_accumulator_value: 0.5 }),
  run("Adadelta", { rho: 0.8 }),
  run("RMSprop", { momentum: 0.5, centered: true }),
  run("Adam", { lr: 0.1, eps: 0.01, weight_decay: 0.2, amsgrad: true }),
  run("AdamW", { lr: 0.1 }),
  run("Adamax", { lr: 0.01, maximize: true }),
  run("NAdam", { lr: 0.1 }),
  run("RAdam", { lr: 0.01, betas: [0.9, 0.9] }),
];

const WARM_UP = { schedule: "LinearLR", options: { start_factor: 0.1 } };
const SCHEDULES = [
  schedule("StepLR", { step_size: 6, gamma: 0.5 }),
  schedule("MultiStepLR", { milestones: [3, 9] }),
  schedule("ConstantLR"),
  schedule("LinearLR", { total_iters: 8 }),
  schedule("ExponentialLR", { gamma: 0.9 }),
  schedule("PolynomialLR", { total_iters: 15, power: 2 }),
  schedule("CosineAnnealingLR", { T_max: 12, eta_min: 0.001 }),
  schedule("CosineAnnealingWarmRestarts", { T_0: 4, T_mult: 2 }),
  schedule("CyclicLR", { base_lr: 0.01, max_lr: 0.1, step_size_up: 4, mode: "triangular2" }),
  schedule("OneCycleLR", { max_lr: 0.1, total_steps: 14 }),
  schedule("ReduceLROnPlateau", { patience: 1, threshold: 0.2, factor: 0.5 }),
  schedule("SequentialLR", {
    milestones: [5],
    schedulers: [WARM_UP, schedule("CosineAnnealingLR", { T_max: 15 }).schedule],
  }),
  schedule("SequentialLR", {
    milestones: [5],
    schedulers: [WARM_UP, schedule("OneCycleLR", { max_lr: 0.1, total_steps: 10 }).schedule],
  }),
  schedule("ChainedScheduler", { schedulers: [WARM_UP, schedule("ExponentialLR", { gamma: 0.95 }).schedule] }),
  schedule("Formula", { formula: "lr * min(t/4, 1/sqrt(t)) * (t mod 2 == 0 ? sigmoid(t) : 0.5)" }),
].map((rest) => run("SGD", { lr: 0.05, momentum: 0.5 }, rest));

const changed = (options) => ({ changes: [{ step: 7, options }] });
const TRANSFORMS = [
  run("SGD", { lr: 0.1 }, { clip: { value: 2, norm: 2.1 }, loss_scale: 2, ema: { tau: 0.2, period: 3 } }),
  run("SGD", { lr: 0.1 }, { dialect: "mindspore", clip: { norm: 0.5 }, start: [1, 1] }),
  run("SGD", { lr: 0.05 }, changed({ lr: 0.02, momentum: 0.7 })),
  run("AdamW", { lr: 0.1 }, { ...changed({ lr: 0.2, betas: [0.5, 0.9] }), ...schedule("StepLR", { step_size: 5 }) }),
  run("Adam", { lr: 0.1, weight_decay: 0.5, decoupled_weight_decay: true }),
  run("Adam", { lr: 0.01, weight_decay: 0.5, maximize: true }),
];

const cycle = schedule("OneCycleLR", { max_lr: 0.1, total_steps: 10 });
const CYCLIC = { base_lr: 0.01, max_lr: 0.1, step_size_up: 2 };
const sequence = (milestones, ...members) =>
  schedule("SequentialLR", { milestones, schedulers: members.map((it) => it.schedule) });
const NESTED = [
  run("Adam", {}, { ...cycle, changes: [{ step: 2, options: { betas: [0.9, 0.99] } }] }),
  run("SGD", { lr: 0.05 }, sequence([10], { schedule: WARM_UP }, cycle)),
  run("SGD", { lr: 0.05 }, sequence([4], schedule("CyclicLR", CYCLIC), schedule("ExponentialLR", { gamma: 0.9 }))),
  run("SGD", { lr: 0.05 }, sequence([0], schedule("LinearLR", { total_iters: 0 }), schedule("ConstantLR"))),
];

/** Each of these runs diverges, the last at its start. */
const typed = (formula) => schedule("Formula", { formula });
const ENDING = [
  run("SGD", { lr: 0.01 }, typed("lr * (5.5 - t)")),
  run("ASGD", { lr: 0.01 }, typed("lr * sqrt(5.5 - t)")),
  run("Adam", { lr: 0.01 }, typed("lr / (t - 4)^2")),
  run("SGD", { lr: 0.01 }, { ...typed("lr * (9.5 - t)"), ...changed({ lr: 0.02 }) }),
  run("SGD", { lr: 0.01 }, { start: [-10, 0] }),
];

const EVERY_FUNCTION = [
  "-x^2/9 + x^4/20 - (y - 1)^-2/50 + 2^x/9 + (x^2 + 1)^0.7 + tan(x/9) + asin(y/9) + acos(x/9) + atan(xy) + sinh(y/4)",
  "cosh(x/3) + tanh(y) + expm1(x/5) + log2(1 + y^2) + log1p(|x|) + sign(x)/9 + ceil(y)/9 + relu(x - y) + sigmoid(x)",
  "softplus(y) + min(x, y, 0.3) + max(x, 0.1) + hypot(x, y) + x mod 3 + clamp(y, -1, 1) + (x < y) + sin(t)x/9",
  "(x > 0 ? sqrt(x) : 1) + cos(exp(y/4))",
].join(" + ");

const network = (data, model, rest) => ({ kind: "network", data, batch_size: 16, model, ...rest });
const [DIGITS, IRIS] = [{ name: "digits" }, { name: "iris" }];
const adam = run("Adam", { lr: 0.01, eps: 1e-4 });
const grouped = run(
  "AdamW",
  { lr: 0.01, weight_decay: 0.3, eps: 1e-4 },
  {
    groups: [
      { params: "*.bias", weight_decay: 0, lr: 0.03 },
      { params: "fc2.weight", grad_centralization: true },
    ],
    clip: { norm: 0.5 },
    ema: { tau: 0.1 },
    ...schedule("CosineAnnealingLR", { T_max: 30 }),
  },
);
const ROWS = Array.from({ length: 40 }, (_, row) => row);
const TABLE = {
  columns: [
    { name: HOSTILE, values: ROWS.map((row) => (row % 9 ? (row * 37) % 11 : null)) },
    { name: "kind", values: ROWS.map((row) => [HOSTILE, "b", "c"][row % 3]) },
    { name: "price", values: ROWS.map((row) => ((row * 37) % 11) * 2.5 + (row % 3)) },
  ],
  target: "price",
};
const mixture = (options) => network(IRIS, { kind: "moe", experts: 4, top_k: 2, hidden: [6], ...options });
const routed = { ...adam, groups: [{ params: "router.*", lr: 0.03 }] };

/** Its names, and its option's text, are those of the script around it. */
const NORMALISED = `
STEPS = 2

def main(x):
    return x / STEPS

def step(p, g, s, t, lr=0.1, beta=0.5, every=3, note="timm.os."):
    """${HOSTILE.slice(3)}"""
    s.m += (1 - beta) * (g - s.m)
    squares = yield total((s.m * s.m).sum())
    for _ in range(every):
        p = p - main(lr) * s.m / (squares.sqrt() + 0.1)
    return p
`;
const own = (options, rest) => run(HOSTILE, options, { source: NORMALISED, ...rest });
const NO_RATE = "def step(p, g, s, t):\n    return p - 0.02 * g";
const WARMING = "min(0.95, 0.5 + t/30)";

const NO_CLASS = [
  own({ beta: 0.8, note: "ms.np." }, { ...changed({ every: 1 }), ...cycle }),
  run("Rule", {}, { source: NO_RATE }),
  run("Rule", {}, { source: "def step(p, g, s, t):\n    return p * math.sqrt(4.5 - t) / 2" }),
  ...["Adafactor", "LAMB", "Shampoo", "AdEMAMix"].map((name) => run(name, { lr: 0.05 })),
  run("SOAP", { lr: 0.05, precondition_1d: true, precondition_frequency: 4 }),
  run("Sophia", { lr: 0.05, update_period: 3, rho: 20 }),
  run("Prodigy", { d0: 0.01 }),
  run("Newton", { lr: 0.3, damping: 5 }),
  run("AdamW", { lr: 0.1, caution: true }),
  run("Lion", { lr: 0.1, caution: true }),
  run("AdamWeightDecay", { lr: 0.05, weight_decay: 0.1 }),
  run("Adan", { lr: 0.05, loss_scale: 4 }, { dialect: "mindspore" }),
  run("Adam", { lr: 0.1 }, changed({ amsgrad: true })),
  run("SGD", { lr: 0.05 }, { sam: { rho: 0.3 } }),
  run("Adam", { lr: 0.05 }, { sam: { rho: 0.1, adaptive: true } }),
];

const WARM_UPS = [
  schedule("linear", { num_warmup_steps: 4 }),
  schedule("cosine", { num_training_steps: 15 }),
  schedule("warmup_stable_decay", { num_warmup_steps: 3, num_decay_steps: 8, decay_type: "1-sqrt", min_lr_ratio: 0.1 }),
  { options: { lr: "0.1 / sqrt(t)" } },
  { options: { lr: "0.1 / sqrt(t)" }, ...schedule("cosine", { num_warmup_steps: 2 }) },
].map((rest) => run("SGD", { lr: 0.05 }, rest));

const MOVING = [
  run("SGD", { lr: 0.02, momentum: WARMING }, changed({ momentum: 0.5 + 1 / 30, lr: "0.3/t" })),
  run("AdamW", { betas: [0.9, "1 - 1/(t + 1)"], weight_decay: "t/40" }, cycle),
  run("RMSprop", { momentum: "(t - 1)/40", alpha: WARMING }),
  run("Adam", { lr: 0.1, eps: "1/t" }, { dialect: "mindspore" }),
  run("Sophia", { lr: 0.05, rho: 20, update_period: "2 + floor(t/8)" }),
];

const head = { params: "fc3.*", optimizer: "AdamW", lr: 0.003, betas: [0.8, 0.95], eps: 1e-4 };
const SEVERAL_RULES = [
  run(
    "Muon",
    { lr: 0.02, momentum: WARMING },
    { groups: [head, { params: ["fc1.bias", "fc2.bias"], eps: 1e-3 }], ...schedule("linear") },
  ),
  own(
    { lr: 0.05 },
    { groups: [head, { params: "fc1.bias", beta: "t/30" }], clip: { norm: 0.5 }, ...changed({ lr: 0.02 }) },
  ),
  run(
    "SGD",
    { lr: 0.05 },
    {
      groups: [
        { params: "fc1.*", source: NO_RATE },
        { params: "fc2.*", optimizer: "Adagrad", eps: 1e-3 },
      ],
      ...cycle,
    },
  ),
  run("SGD", { lr: 0.05 }, { groups: [{ params: "fc2.*", optimizer: "Adan", max_grad_norm: 0.1, eps: 1e-4 }] }),
];
const SECOND_PASSES = [
  run("Sophia", { lr: 0.003, update_period: 3, rho: 30 }),
  run("SGD", { lr: 0.1 }, { sam: { rho: 0.2 } }),
];

const transformer = (data, model, rest) => {
  const sizes = { hidden_size: 8, num_attention_heads: 2, initializer_range: 0.2 };
  return network(data, { kind: "transformer", ...sizes, ...model }, { batch_size: 4, ...rest });
};
const OWN_TEXT = { text: `${HOSTILE} \\u000a to be,\n\nor not to be\n`.repeat(2) };
const onText = (model) => transformer(OWN_TEXT, model, { context: 5 });

const inBothModes = (it) => [it, { ...it, device: { master_weights: true } }];

/** The frameworks, the problem, the runs, and the scene's other keys. */
const SCENES = {
  "torch rules": [BOTH, bowl, COMMON_RULES],
  "mindspore rules": [BOTH, bowl, inDialect("mindspore", COMMON_RULES)],
  "rules of PyTorch alone": [
    TORCH,
    bowl,
    [
      run("Adan", { lr: 0.1, weight_decay: 0.1, max_grad_norm: 2 }),
      run("Lion", { lr: 0.05, weight_decay: 0.1 }),
      run("AdamWScheduleFree", { lr: 0.1, warmup_steps: 3 }),
      run("Muon", { lr: 0.05 }),
      run("NAdam", { lr: 0.1 }, { device: { dtype: "f64" } }),
    ],
  ],
  "rules of MindSpore alone": [
    MINDSPORE,
    bowl,
    [
      run("AdamWeightDecay", { lr: 0.05, beta1: 0.8, weight_decay: 0.1 }, schedule("CosineAnnealingLR", { T_max: 30 })),
      run("Adan", { lr: 0.05, loss_scale: 4 }, { dialect: "mindspore", ...changed({ lr: 0.01 }) }),
    ],
  ],
  "torch schedules": [TORCH, bowl, SCHEDULES],
  "mindspore schedules": [BOTH, bowl, inDialect("mindspore", SCHEDULES)],
  transforms: [
    BOTH,
    {
      ...bowl,
      noise: { scale: 0.3 },
      bounds: [
        [-4.8, 3],
        [-3, 0.4],
      ],
    },
    TRANSFORMS,
    { seed: 4e9 },
  ],
  "every function": [BOTH, { ...bowl, formula: EVERY_FUNCTION, start: [0.4, -0.6] }, [run("SGD", { lr: 0.02 })]],
  "a named surface, with spikes and divergence": [
    BOTH,
    { kind: "surface", name: "rosenbrock", noise: { kind: "spikes", probability: 0.3 } },
    [run("Adam", { lr: 0.05 }), run("SGD", { lr: 1 })],
  ],
  "nested and changed schedules": [TORCH, bowl, NESTED],
  "bad rates and a bad start": [BOTH, { ...bowl, formula: "log(x + 9) + y^2" }, ENDING],
  "ties and kinks": [
    BOTH,
    { ...bowl, formula: "max(x, y, 0.5) + x^2 + sqrt(relu(x - 3)) + |y - 1|", start: [1, 1] },
    [run("SGD", { lr: 0.125 }), run("SGD", { lr: 0.125 }, { start: [0.5, 0.5] })],
  ],
  "bounds on the older optimizers": [
    MINDSPORE,
    {
      ...bowl,
      bounds: [
        [-4.8, 3],
        [-3, -1.5],
      ],
    },
    [run("AdamWeightDecay", { lr: 0.05 })],
  ],
  "groups with their own momentum and peak": [
    TORCH,
    network(IRIS, { kind: "linear" }),
    [{}, schedule("CyclicLR", { ...CYCLIC, max_lr: [0.2, 0.05], base_momentum: [0.5, 0.7] })].map((rest) =>
      run(
        "SGD",
        { lr: 0.05, momentum: 0.9, nesterov: true },
        { groups: [{ params: "*.bias", momentum: 0.5 }], ...rest },
      ),
    ),
  ],
  "a plateau over epochs": [
    BOTH,
    network(IRIS, { kind: "linear" }, { batch_size: 32 }),
    [run("SGD", { lr: 0.1 }, schedule("ReduceLROnPlateau", { patience: 0, threshold: 0.2, factor: 0.5 }))],
  ],
  "digits MLP": [
    BOTH,
    network(DIGITS, { hidden: [12, 8], layer_norm: true, activation: "gelu" }),
    [adam, grouped],
    { seed: 3, device: { deterministic: false, op_compile: true } },
  ],
  "own table": [
    BOTH,
    network(
      TABLE,
      { hidden: [3], activation: "tanh", init: "xavier", weights: { "fc2.weight": [[0.5, -1, 0.1]] } },
      { shuffle: false },
    ),
    [adam, grouped],
  ],
  "classes by squared error": [BOTH, network(IRIS, { kind: "linear" }, { loss: "mse" }), [adam]],
  "AdamWeightDecay with groups": [
    MINDSPORE,
    network(IRIS, { hidden: [5], layer_norm: true, activation: "sigmoid" }),
    [run("AdamWeightDecay", { lr: 0.01, weight_decay: 0.5 }), { ...grouped, optimizer: "AdamWeightDecay" }],
  ],
  CNN: [
    TORCH,
    network(DIGITS, { kind: "cnn", channels: [3, 4], hidden: [8] }),
    [adam, { ...grouped, grad_centralization: true }],
  ],
  "rules with no class to import": [
    TORCH,
    { ...bowl, formula: "0.1*x^2 + 2*y^2 + sin(xy)/9", noise: { scale: 0.2 } },
    NO_CLASS,
  ],
  "a singular Hessian": [TORCH, { ...bowl, formula: "x^2 + y" }, [run("Newton")]],
  "warm-ups and a typed lr": [BOTH, bowl, WARM_UPS, { steps: 25 }],
  "options as formulas": [TORCH, bowl, MOVING],
  "a rule for each group": [
    TORCH,
    network(IRIS, { hidden: [6, 5], activation: "tanh" }),
    SEVERAL_RULES,
    { steps: STEPS },
  ],
  "second passes, with experts": [
    TORCH,
    mixture({ balance: "bias", router_noise: 0.3, z_loss_weight: 0.01 }),
    SECOND_PASSES,
  ],
  "second passes, by squared error": [TORCH, network(IRIS, { hidden: [5] }, { loss: "mse" }), SECOND_PASSES],
  "MoE, Switch loss": [TORCH, mixture({ capacity_factor: 0.8, balance: "switch", z_loss_weight: 0.01 }), [routed]],
  "MoE, bias": [TORCH, mixture({ balance: "bias", renorm: true, router_noise: 0.3 }), [routed]],
  "MoE, active": [TORCH, mixture({ mode: "active", capacity_factor: 0.7, activation: "gelu" }), [routed]],
  "a transformer on shakespeare": [
    TORCH,
    transformer({ name: "shakespeare" }, { num_hidden_layers: 1 }, { context: 16 }),
    [adam],
  ],
  "a transformer on own text, with a bad batch": [
    TORCH,
    onText({ qk_norm: true, num_key_value_heads: 1, tie_word_embeddings: true, pad_token_id: 2, rope_theta: 50 }),
    [{ ...adam, bad_batches: [3], clip: { norm: 1 } }, ...SECOND_PASSES],
    { seed: 5 },
  ],
  "a transformer on sums, with Muon": [
    TORCH,
    transformer({ name: "modular_addition", options: { modulus: 7 } }, { head_dim: 6 }),
    [run("Muon", { lr: 0.01, ns_steps: 1 })],
    { device: { dtype: "f64" } },
  ],
  "a transformer on token ids, with Mixtral's loss": [
    TORCH,
    transformer(
      { sequences: Array.from({ length: 6 }, (_, row) => [0, 1, 2, 3].map((at) => (row * at + row) % 5)) },
      {
        ...{ num_local_experts: 3, output_router_logits: true, router_aux_loss_coef: 0.3, balance: "switch" },
        ...{ mode: "active", capacity_factor: 0.8, weights: { "model.norm.weight": [1, 2, 1, 2, 1, 2, 1, 2] } },
      },
      { shuffle: false },
    ),
    [adam],
  ],
  "a transformer with drops, noise and a bias": [
    TORCH,
    onText({
      num_local_experts: 3,
      capacity_factor: 0.9,
      balance: "bias",
      router_noise: 0.3,
      z_loss_weight: 0.01,
      renorm: false,
    }),
    [adam, SECOND_PASSES[1]],
  ],
  "an MLP in bf16": [
    TORCH,
    network(IRIS, { hidden: [6, 5], layer_norm: true, activation: "gelu" }),
    [...inBothModes(run("SGD", { lr: 0.003 })), { ...run("Muon", { lr: 0.01, ns_steps: 1 }), clip: { norm: 1 } }],
    { device: { dtype: "bf16" } },
  ],
  "experts in f16, with skipped steps": [
    TORCH,
    mixture({ balance: "bias", z_loss_weight: 0.01 }),
    [...inBothModes(run("Adam", { lr: 0.01, eps: 1e-4 })), { ...adam, device: { loss_scaling: "static" } }],
    { device: { dtype: "f16", loss_scaling: "dynamic", initial_loss_scale: 2 ** 20, loss_scale_window: 4 } },
  ],
  "a transformer in bf16": [
    TORCH,
    onText({ qk_norm: true, num_hidden_layers: 1 }),
    [...inBothModes(run("SGD", { lr: 0.02 })), { ...adam, device: { dtype: "f32" } }],
    { device: { dtype: "bf16" } },
  ],
};

/** One step of the format. A sum in another order moves a value by that much, and later steps carry it on. */
const TOLERANCES = { bf16: 2 ** -8, f16: 2 ** -11 };

export const CASES = Object.entries(SCENES).flatMap(([name, [frameworks, problem, runs, rest]]) =>
  frameworks.map((framework) => ({
    id: `${name}, in ${framework}`,
    request: { framework, steps: STEPS },
    scene: { version: 1, problem, runs, ...rest },
    tolerance: TOLERANCES[rest?.device?.dtype] ?? 1e-5,
  })),
);

/** What the recorder keeps of a random recipe, but from the engine. */
export async function recipeResult(engine, scene) {
  const [{ params, metrics }] = (await race(engine, scene, scene.steps)).runs;
  return { params: Object.values(params).flatMap(({ data }) => [...data]), test_loss: metrics.test_loss };
}

/** What a script prints for each run, but from the engine. */
export async function engineResults(engine, { scene, request }) {
  const { runs } = await race(engine, scene, request.steps);
  return runs.map(({ loss, params, state, metrics, diverged_at }) => {
    if (!params.xy) {
      const tested = Object.entries(metrics).filter(([name]) => name.includes("test_"));
      return { loss, metrics: Object.fromEntries(tested) };
    }
    const ema = state.xy.ema && { ema: [...state.xy.ema.data] };
    return {
      loss,
      params: { xy: [...params.xy.data] },
      ...ema,
      ...(typeof diverged_at === "number" && { diverged_at }),
    };
  });
}
