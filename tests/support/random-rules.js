// Random rules in the rule language. A rule is decided by its number and its tensor's shape.
//
// Every operation is smooth and every result is bounded, so that f32 stays close to f64. For the same reason,
// conditions ask only about t and the gradient, which every back end holds exactly.

import { Dice } from "./dice.js";

const UNARY = [
  "(#).tanh()",
  "(#).sigmoid()",
  "(#).sin()",
  "(#).cos()",
  "(#).abs()",
  "(-#)",
  "(# ** 2 + 1).sqrt()",
  "(#.square() + 1).rsqrt()",
  "(#.abs() + 1).log()",
  "(-#.abs()).exp()",
  "#.clamp(-0.5, 0.6)",
  "(#.abs() + 1) ** -0.7",
];
const BINARY = [
  "(# + #)",
  "(# - #)",
  "(# * #)",
  "(# / (#.abs() + 1))",
  "#.maximum(#)",
  "#.minimum(#)",
  "#.lerp(#, 0.3)",
];
const REDUCTIONS = ["sum", "mean", "amax", "amin", "norm"];
const OPTIONS = 6;

class Writer {
  /** The names that hold a value, by their shape. */
  names = new Map();
  lines = [];

  constructor(number, shape) {
    this.dice = new Dice(number);
    this.shape = shape;
    const reduced = shape.map((_, axis) => shape.with(axis, 1));
    this.shapes = [shape, shape, shape, [], ...reduced];
    for (const each of this.shapes) this.names.set(`${each}`, []);
    this.names.get(`${shape}`).push("p", "g");
  }

  /** A Python number. Most differ from all others, so that a kernel may need many. */
  number() {
    const [option, constant] = [`k${this.dice.whole(0, OPTIONS - 1)}`, this.dice.between(0.1, 0.9).toFixed(3)];
    return this.dice.pick([option, constant, `(${option} * ${constant})`, `(1 - ${constant} ** t)`, "s.clock"]);
  }

  condition() {
    const { pick, whole } = this.dice;
    const first = "g.flatten()[0]";
    return pick([
      "t == 1",
      `t % ${whole(2, 3)} == 0`,
      `t > ${whole(1, 3)}`,
      `${first} > 0`,
      `t > 1 and ${first} < 0.2`,
      "k0 > 0.5",
    ]);
  }

  /** A tensor of exactly this shape at every step. */
  tensor(shape, depth) {
    const { pick, chance } = this.dice;
    const [names, isFull] = [this.names.get(`${shape}`), `${shape}` === `${this.shape}`];
    if (depth <= 0 && names.length) return pick(names);
    const same = () => this.tensor(shape, depth - 1);
    const full = () => this.tensor(this.shape, depth - 1);
    const fill = (pattern, ...parts) => pattern.replace(/#/g, () => `(${parts.shift()()})`);
    if (!isFull && (depth <= 0 || chance(0.5))) {
      const axis = shape.findIndex((side, at) => side !== this.shape[at]);
      return `((${full()}).${pick(REDUCTIONS)}(${shape.length ? `dim=${axis}, keepdim=True` : ""}) / 4).tanh()`;
    }
    const other = () => (isFull && chance(0.3) ? this.tensor(pick(this.shapes), depth - 1) : same());
    const forms = [
      () => fill(pick(UNARY), same),
      () => fill(pick(BINARY), same, other),
      () => fill(pick(BINARY), same, other),
      () => fill(pick(["# * #", "# + #", "# / (1 + #)"]), same, () => this.number()),
      () => fill(`(# if ${this.condition()} else #)`, same, same),
    ];
    if (isFull) forms.push(() => fill("torch.where(g > 0.1, #, #)", same, other));
    if (isFull && shape.length === 2) {
      forms.push(() => fill(pick(["(# @ #.T @ # / 64).tanh()", "(# @ (#.T @ #) / 64).tanh()"]), same, same, same));
    }
    if (isFull && shape.length > 1) forms.push(() => fill("#.transpose(0, -1).reshape(p.shape)", same));
    return pick(forms)();
  }

  write(level, line) {
    this.lines.push("    ".repeat(level) + line);
  }

  /** Changes what `targets` hold, which are pairs of a name and a shape. */
  statement(level, targets) {
    const { pick, chance, list, whole } = this.dice;
    const [name, shape] = pick(targets);
    const [twin] = pick(targets.filter(([, other]) => `${other}` === `${shape}`));
    const block = (head) => {
      this.write(level, head);
      list(1, 3, () => this.statement(level + 1, targets));
    };
    if (level < 3 && chance(0.2)) {
      block(`if ${this.condition()}:`);
      if (chance(0.15)) this.write(level + 1, `return p - lr * (${this.tensor(this.shape, 1)}).tanh()`);
      if (chance(0.5)) block("else:");
    } else if (level === 1 && chance(0.1)) block(`for _ in range(${whole(1, 2)}):`);
    else if (twin !== name && chance(0.15)) this.write(level, `${name}, ${twin} = ${twin}, ${name}`);
    else if (chance(0.1)) this.write(level, `${name} = ${this.tensor(shape, 0)}`);
    else if (!shape.length && chance(0.4))
      this.write(level, `${name} = ((yield total(${this.tensor([], 1)})) / 4).tanh()`);
    else this.write(level, `${name} = 0.5 * ${name} + 0.5 * (${this.tensor(shape, whole(1, 3))}).tanh()`);
  }

  rule() {
    const { pick, chance, list, between } = this.dice;
    const options = list(OPTIONS, OPTIONS, (at) => `k${at}=${between(0.1, 0.9).toFixed(2)}`);
    this.write(0, `def step(p, g, s, t, lr=0.1, ${options.join(", ")}):`);
    this.write(1, "s.clock = 0.5 * s.clock + k1 / (t + 1)");
    // A wide rule has more buffers and coefficients than one WebGPU kernel can take.
    const isWide = chance(0.25);
    const declare = (name) => [name, isWide ? this.shape : pick(this.shapes)];
    const targets = [
      ...list(isWide ? 12 : 1, isWide ? 15 : 5, (at) => declare(`s.m${at}`)),
      ...list(0, 3, (at) => declare(`x${at}`)),
    ];
    for (const [name, shape] of targets) {
      const value = chance(0.2) && shape === this.shape ? pick(["p", "torch.full_like(p, k2)"]) : this.tensor(shape, 1);
      this.write(1, `${name.startsWith("s.") ? "if t == 1: " : ""}${name} = ${value}`);
      this.names.get(`${shape}`).push(name);
    }
    for (const [name] of isWide ? targets : []) {
      const terms = list(6, 6, () => `(k3 * ${between(-0.2, 0.2).toFixed(4)}) * ${this.tensor(this.shape, 0)}`);
      this.write(1, `${name} = ${terms.join(" + ")}`);
    }
    list(2, 7, () => this.statement(1, targets));
    this.write(1, `return p - lr * (${this.tensor(this.shape, 2)}).tanh()`);
    return this.lines.join("\n");
  }
}

/** No side of `shape` may be 1. */
export const randomRule = (number, shape) => new Writer(number, shape).rule();
