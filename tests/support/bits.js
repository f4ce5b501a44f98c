// Scenes that use every kind of arithmetic, and their results as exact text. Needs nothing, so a page can import it.

const run = (optimizer, options, rest) => ({ optimizer, options, ...rest });
const adam = run("Adam", { lr: 0.01 });
const scheduled = (schedule, options) => run("SGD", { lr: 0.01, momentum: 0.5 }, { schedule: { schedule, options } });
const under = (...settings) => settings.map((device) => ({ ...adam, device }));
const network = (name, model, batch_size = 16) => ({ kind: "network", data: { name }, batch_size, model });

const WAVES = {
  kind: "surface",
  formula: "sin(3x) cos(y + t/40) + tanh(xy) + log(1 + exp(x)) + (1 + y^2)^0.7 + atan(x - y) + sqrt(2 + x^2)",
  noise: { scale: 0.3 },
};
const LANGUAGE = {
  ...network("shakespeare", { kind: "transformer", hidden_size: 16, qk_norm: true, num_local_experts: 3 }, 4),
  data: { text: "now is the winter of our discontent. ".repeat(4) },
  context: 7,
};
const LOW_PRECISION = [
  { dtype: "bf16", stochastic_rounding: true },
  { dtype: "f16", master_weights: true, loss_scaling: "dynamic" },
  { dtype: "bf16", fused: false },
  { dtype: "f64" },
];

function scenesOf({ optimizers, surfaces }) {
  const everyRule = optimizers.flatMap(({ name, dialects }) =>
    dialects.map(({ dialect }) => run(name, { lr: 0.01 }, { dialect })),
  );
  const schedules = [
    scheduled("CosineAnnealingLR", { T_max: 70 }),
    scheduled("PolynomialLR", { total_iters: 150, power: 1.5 }),
    scheduled("OneCycleLR", { max_lr: 0.1, total_steps: 200 }),
    scheduled("Formula", { formula: "lr exp(-t/90) / sqrt(t)" }),
  ];
  const spiked = (name) => ({ kind: "surface", name, noise: { kind: "spikes", probability: 0.2 } });
  const convolutions = ["fft", "winograd", "gemm"].map((conv_fprop_algo) => ({ conv_fprop_algo }));
  const experts = (balance) => ({ kind: "moe", experts: 4, top_k: 2, hidden: [8], capacity_factor: 1, balance });
  return [
    ...["torch", "mindspore"].map((name) => [
      `${name} rules`,
      100,
      WAVES,
      everyRule.filter((it) => it.dialect === name),
    ]),
    ["schedules", 100, WAVES, schedules],
    ["a surface in other formats", 100, WAVES, under(...LOW_PRECISION)],
    ...surfaces.map(({ name }) => [name, 100, spiked(name), [adam]]),
    ["digits", 10, network("digits", { hidden: [16], activation: "gelu" }), [adam, run("Muon", { lr: 0.01 })]],
    [
      "rules that decompose or probe",
      22,
      network("iris", { hidden: [6] }),
      [...["Shampoo", "SOAP", "Sophia"].map((name) => run(name, { lr: 0.01 })), { ...adam, sam: {} }],
    ],
    ["layer norm", 30, network("moons", { hidden: [8, 8], activation: "tanh", layer_norm: true }), [adam]],
    [
      "a network in other formats",
      20,
      network("wine", { hidden: [8] }),
      under(...LOW_PRECISION, { matmul_allow_tf32: true }),
    ],
    ["convolutions", 3, network("digits", { kind: "cnn", channels: [2, 3] }, 4), under(...convolutions)],
    ["switch experts", 30, network("moons", experts("switch")), [adam]],
    ["biased experts", 30, network("iris", experts("bias")), [adam]],
    ["a transformer", 5, LANGUAGE, under({}, { dtype: "bf16", master_weights: true }, { matmul_format: "fp8" })],
  ];
}

export const SWEEP = {
  version: 1,
  seed: 7,
  steps: 60,
  problem: WAVES,
  runs: [adam],
  sweep: {
    x: { option: "lr", from: 1e-3, to: 1, count: 13, scale: "log" },
    y: { option: "betas[1]", from: 0.5, to: 0.999, count: 11, scale: "near_one" },
  },
};

/** A number's shortest text names its bits, except for the sign of zero. */
export function exactly(result) {
  const spelled = (_, value) => {
    if (ArrayBuffer.isView(value)) return [...value];
    return typeof value === "number" ? (Object.is(value, -0) ? "-0" : String(value)) : value;
  };
  return JSON.parse(JSON.stringify(result, spelled));
}

export async function everyResult(createEngine) {
  const engine = await createEngine({ device: "cpu" });
  const reportOf = async (scene) => {
    const experiment = await engine.experiment(scene);
    await experiment.advance(scene.steps);
    return experiment.report();
  };
  const reports = { "the sweep's run": await reportOf(SWEEP) };
  for (const [name, steps, problem, runs] of scenesOf(await engine.catalog()))
    reports[name] = await reportOf({ version: 1, seed: 7, steps, problem, runs });
  const sweep = await engine.sweep(SWEEP);
  await engine.dispose();
  return exactly({ reports, sweep });
}
