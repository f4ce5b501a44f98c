// Valid scenes, drawn from the catalog: whatever is added to it is drawn too.

import { Dice } from "./dice.js";

const UNARY = ["sin", "cos", "tanh", "atan", "abs", "softplus", "sigmoid", "relu", "square", "-"];
const PARTIAL = ["sqrt", "log", "exp", "tan", "asin", "sinh", "floor", "sign", "log1p"];
const without = (table, ...names) => table.filter(({ name }) => !names.includes(name));

function formula(dice, depth = 3) {
  if (!depth) return dice.pick(["x", "x", "y", "y", "t/9", "0", dice.between(0, 3).toFixed(2)]);
  const part = () => `(${formula(dice, dice.whole(0, depth - 1))})`;
  return dice.pick([
    () => dice.pick(dice.chance(0.8) ? UNARY : PARTIAL) + part(),
    () => part() + dice.pick([" + ", " - ", " * ", "", "/", " mod ", "^"]) + part(),
    () => `${part()}^2 + ${part()}²`,
    () => `${dice.pick(["min", "max", "hypot", "atan2"])}(${part()}, ${part()})`,
    () => `${part()} if ${part()} < ${part()} else ${part()}`,
  ])();
}

const point = (dice) => [dice.between(-2, 2), dice.between(-2, 2)];

function surface(dice, catalog) {
  const { name, options } = dice.pick(catalog.surfaces);
  return {
    ...(dice.chance(0.5) ? { name, options: dice.options(options) } : { formula: formula(dice) }),
    ...dice.some(0.3, {
      start: () => point(dice),
      noise: () => dice.options(catalog.noise),
      bounds: () => point(dice).map((low) => [low, low + dice.between(0, 4)]),
    }),
  };
}

function data(dice, catalog, pictures) {
  const rows = dice.whole(6, 20);
  const column = (make) => dice.list(rows, rows, make);
  const labels = column((row) => row % 3);
  const number = () => dice.between(-1, 1);
  if (pictures) {
    const [height, width] = [dice.whole(4, 7), dice.whole(4, 7)];
    return { x: column(() => dice.matrix(height, width, number)), y: labels, task: "classify" };
  }
  if (dice.chance(0.25)) {
    const columns = [
      { name: "size", values: Float32Array.from(column(() => (dice.chance(0.1) ? NaN : number()))) },
      { name: "höhe 高", values: column(() => dice.pick(["a", '"b"', "\u0001", "😀", null])) },
      { name: "target", values: dice.chance(0.5) ? labels : column(number) },
    ];
    return { columns, target: "target" };
  }
  // The two with many inputs would take most of the time, and those with none are tokens.
  const { name, options } = dice.pick(catalog.datasets.filter(({ features }) => features > 0 && features < 20));
  return { name, options: options.length ? { points: dice.whole(10, 60) } : {} };
}

function network(dice, catalog, kind) {
  const widths = () => dice.list(1, 2, () => dice.whole(1, 9));
  const layers = kind === "linear" ? {} : { hidden: widths() };
  // μP would refuse some of the optimizers.
  const foreign = [
    "mup",
    "mup_base_width",
    ...({ linear: ["activation", "layer_norm"], moe: ["layer_norm"] }[kind] ?? []),
  ];
  const model = { kind, ...layers, ...dice.options(without(catalog.model, "kind", "channels", "hidden", ...foreign)) };
  if (kind === "cnn") model.channels = widths();
  if (kind === "moe") {
    const experts = dice.whole(1, 5);
    Object.assign(model, dice.options(catalog.mixture), { experts, top_k: dice.whole(1, experts) });
  }
  const training = { batch_size: dice.whole(1, 12), shuffle: dice.chance(0.5), loss: dice.pick(["auto", "mse"]) };
  return { data: data(dice, catalog, kind === "cnn"), model, ...training };
}

function routing(dice) {
  const [tokens, experts] = [dice.whole(1, 40), dice.whole(1, 9)];
  const choices = dice.whole(1, experts);
  const source = dice.chance(0.5)
    ? { expert_idx: dice.matrix(tokens, choices, () => dice.whole(0, experts - 1)), expert_num: experts }
    : { logits: dice.matrix(tokens, experts, () => dice.whole(-4, 4) / 2), top_k: choices, renorm: dice.chance(0.5) };
  const mode = dice.pick([
    { active_num: dice.whole(0, tokens * choices + 1), expert_tokens_count_or_cumsum_flag: dice.whole(0, 2) },
    { drop_pad_mode: 1, expert_capacity: dice.whole(1, tokens), expert_tokens_before_capacity_flag: true },
    { capacity_factor: dice.between(0.1, 3) },
  ]);
  return { ...source, ...mode, ...dice.some(0.5, { x: () => dice.matrix(tokens, dice.whole(1, 9), dice.share) }) };
}

function schedule(dice, catalog, forms) {
  const { name, form, options: table } = dice.pick(catalog.schedules.filter((it) => !forms || forms.includes(it.form)));
  // Only the torch dialect has the first three, and only some of its optimizers. `eta_min` cannot be chained.
  const general = without(table, "cycle_momentum", "base_momentum", "max_momentum", ...(forms ? ["eta_min"] : []));
  const options = dice.options(general);
  // Short enough for something to happen within the steps that are run.
  for (const { name, kind } of general) if (kind === "integer" && name in options) options[name] = dice.whole(1, 9);
  const members = (forms) => dice.list(1, 3, () => schedule(dice, catalog, forms));
  if (name === "OneCycleLR")
    Object.assign(options, { total_steps: dice.whole(9, 30), pct_start: dice.between(0.2, 0.4) });
  // A scene may have no steps to stand in for it.
  if (table.some(({ name }) => name === "num_training_steps")) options.num_training_steps ??= dice.whole(1, 30);
  if (form === "formula") options.formula = dice.pick(["lr / sqrt(t)", "lr min(1, t/5)", "lr (t mod 3)"]);
  if (form === "chain") options.schedulers = members(["factor"]);
  if (form === "sequence") {
    options.schedulers = members(["factor", "curve", "chain", "formula"]);
    options.milestones = dice.steps(options.schedulers.length - 1);
  }
  return { schedule: name, options };
}

/** A rule's options, without the combinations that it refuses. */
function ruleOptions(dice, { dialect, options: table }) {
  dice.shunsZero = dialect === "mindspore";
  const options = dice.options(without(table, "max_grad_norm", "loss_scale"));
  dice.shunsZero = false;
  if (table.some(({ name }) => name === "dampening")) {
    if (options.nesterov) Object.assign(options, { momentum: dice.between(0.1, 1), dampening: 0 });
    else options.nesterov = false;
  }
  if (options.etas) options.etas = [dice.between(0.1, 0.9), dice.between(1.1, 2)];
  if (options.step_sizes) options.step_sizes = [dice.between(0, 0.1), dice.between(0.1, 50)];
  if (options.weight_decay && dice.chance(0.3)) options.weight_decay = `${options.weight_decay} (t mod 3)/2`;
  return options;
}

const settings = (dice, catalog) => ({
  ...dice.options(
    without(
      catalog.device.map(({ option }) => option),
      "device",
      "deterministic",
    ),
  ),
  ...dice.some(0.2, { aclnn_cache: () => dice.options(catalog.aclnn_cache.map(({ option }) => option)) }),
});

function run(dice, catalog, onSurface) {
  const { name, dialects } = dice.pick(catalog.optimizers.filter((it) => onSurface || !it.dialects[0].surface_only));
  const rule = dice.pick(dialects);
  const patterns = onSurface ? ["xy", "*"] : ["*.bias", "*.weight"];
  return {
    optimizer: name,
    dialect: rule.dialect,
    options: ruleOptions(dice, rule),
    ...dice.some(0.5, { schedule: () => schedule(dice, catalog) }),
    ...dice.options(catalog.gradient),
    ...dice.some(0.25, {
      groups: () => [{ params: dice.pick(patterns), ...ruleOptions(dice, rule) }],
      changes: () => dice.steps(dice.whole(1, 2)).map((step) => ({ step, options: ruleOptions(dice, rule) })),
      clip: () => dice.options(catalog.clip),
      ema: () => dice.options(catalog.ema),
      sam: () => dice.options(catalog.sam),
      device: () => settings(dice, catalog),
      label: () => dice.pick(["", "β₁ = 0.9", '"</script>\\', "\ud83d\ude00\n"]),
      ...(onSurface && { start: () => point(dice) }),
    }),
  };
}

const KINDS = ["surface", "mlp", "surface", "moe", "routing", "surface", "cnn", "linear"];

/** The scene of that number. Its kind goes by turns, so that any eight in a row have them all. */
export function randomScene(catalog, number, extreme = 0) {
  const [dice, kind] = [new Dice(number, extreme), KINDS[number % KINDS.length]];
  const common = { version: 1, seed: dice.whole(0, 2 ** 32 - 1) };
  if (kind === "routing") return { ...common, problem: { kind, ...routing(dice) } };
  return {
    ...common,
    problem:
      kind === "surface" ? { kind, ...surface(dice, catalog) } : { kind: "network", ...network(dice, catalog, kind) },
    runs: dice.list(1, 2, () => run(dice, catalog, kind === "surface")),
    ...dice.some(0.3, { device: () => settings(dice, catalog) }),
  };
}

/** The numbers of the scenes that a test tries. `SEED` is the first, and `CASES` says how many. */
export function sceneNumbers(usual) {
  const { SEED = 0, CASES = usual } = process.env;
  return Array.from({ length: Number(CASES) }, (_, index) => Number(SEED) + index);
}
