// Seeded choices, and values for the catalog's options.

import { seeded } from "./numbers.js";

const SLIDERS = {
  linear: (from, to, share) => from + (to - from) * share,
  log: (from, to, share) => from * (to / from) ** share,
  near_one: (from, to, share) => 1 - SLIDERS.log(1 - from, 1 - to, share),
};

/** What nobody drags a slider to, but anybody may type. */
const EXTREMES = [0, 1, 1e-320, 1e-40, 1 - 2 ** -53, 2 ** 31, 2 ** 32, 1e30, 1e300];

const allows = ({ min, max, min_open, max_open }, value) =>
  (min_open ? value > min : value >= min) && (max_open ? value < max : value <= max);

export class Dice {
  /** `extreme` is the chance that an option's number is one of the extremes. */
  constructor(seed, extreme = 0) {
    this.share = seeded(seed);
    this.extreme = extreme;
  }

  chance = (probability) => this.share() < probability;
  between = (low, high) => SLIDERS.linear(low, high, this.share());
  whole = (low, high) => Math.floor(this.between(low, high + 1));
  pick = (list) => list[this.whole(0, list.length - 1)];
  list = (low, high, make) => Array.from({ length: this.whole(low, high) }, (_, index) => make(index));
  matrix = (rows, columns, make) => this.list(rows, rows, () => this.list(columns, columns, make));

  /** An object with each key by chance. The values given are functions that make them. */
  some = (probability, makers) =>
    Object.fromEntries(
      Object.entries(makers).flatMap(([key, make]) => (this.chance(probability) ? [[key, make()]] : [])),
    );

  /** Rising step numbers. */
  steps = (count) => this.list(count, count, (index) => 7 * index + this.whole(1, 7));

  /** The required options of a table, and about half of the others. */
  options(table) {
    const chosen = table.filter(({ required }) => required || this.chance(0.5));
    return Object.fromEntries(chosen.map((option) => [option.name, this.value(option)]));
  }

  value(option) {
    if (option.kind === "flag") return this.chance(0.5);
    if (option.kind === "choice") return this.pick(option.choices);
    if (option.kind === "integers") return this.steps(this.whole(1, 2));
    const entries = option.symbols.map(() => this.#number(option));
    return entries.length === 1 ? entries[0] : entries;
  }

  #number(option) {
    const { scale, from, to } = option.slider;
    const value = this.chance(this.extreme) ? this.pick(EXTREMES) : SLIDERS[scale](from, to, this.share());
    const rounded = option.kind === "integer" ? Math.round(value) : value;
    // MindSpore refuses some zeros that the range allows.
    return allows(option.range, rounded) && (rounded || !this.shunsZero) ? rounded : this.#number(option);
  }
}
