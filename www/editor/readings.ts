// The ways to read one rule's arguments as another rule's options, since people name them as they like.

import { entriesOf } from "../controls/option.js";
import type { Options, OptionValue } from "../engine/types.js";
import type { OptionSpec } from "../generated/optiscope.js";

const MOST_READINGS = 150;

export interface Reading {
  options: Options;
  /** The arguments that it has no place for. */
  unshared: string[];
}

/** One value of an option, which may be a tuple. */
interface Entry {
  spec: OptionSpec;
  at: number;
}

/** From the other rule's entries to the arguments' that fill them. */
type Pairing = ReadonlyMap<Entry, Entry>;

const entriesIn = (specs: OptionSpec[]): Entry[] =>
  specs.flatMap((spec) => spec.symbols.map((_, at) => ({ spec, at })));
const isNumber = ({ spec }: Entry) => spec.kind === "number";
/** `b1` is as usual a name as `beta1`. */
const symbolOf = ({ spec, at }: Entry) => spec.symbols[at]?.replace(/^b_/, "β_");

function byName(own: Entry[], others: Entry[]): Pairing {
  const pairs = others.flatMap((other): [Entry, Entry][] => {
    const found =
      own.find(({ spec, at }) => spec.name === other.spec.name && at === other.at) ??
      own.find((entry) => symbolOf(entry) && symbolOf(entry) === symbolOf(other));
    return found ? [[other, found]] : [];
  });
  return new Map(pairs);
}

/** `named` as it is, and then with each number that it leaves over in each place that is free. */
function completions(named: Pairing, own: Entry[], others: Entry[]): Pairing[] {
  let all = [named];
  for (const entry of own.filter((it) => isNumber(it) && ![...named.values()].includes(it))) {
    const placed = (pairing: Pairing) =>
      others
        .filter((other) => isNumber(other) && !pairing.has(other))
        .map((other) => new Map([...pairing, [other, entry]]));
    all = [...all, ...all.flatMap(placed)].slice(0, MOST_READINGS);
  }
  return all;
}

function pairings(own: Entry[], others: Entry[]): Pairing[] {
  const starts = [byName(own, others)];
  // Papers call the rate alpha, which in RMSprop is another option's name.
  const [alpha, lr] = [own.find(({ spec }) => spec.name === "alpha"), others.find(({ spec }) => spec.name === "lr")];
  if (alpha && lr && !starts[0]?.has(lr))
    starts.push(
      new Map([
        ...byName(
          own.filter((entry) => entry !== alpha),
          others,
        ),
        [lr, alpha],
      ]),
    );
  return starts.flatMap((named) => completions(named, own, others));
}

export function readingsOf(ownSpecs: OptionSpec[], values: Options, otherSpecs: OptionSpec[]): Reading[] {
  const [own, others] = [entriesIn(ownSpecs), entriesIn(otherSpecs)];
  const valueIn = ({ spec, at }: Entry) => {
    const value = entriesOf(spec, values)[at];
    if (spec.kind === "flag") return Boolean(value);
    return typeof value === "number" && spec.choices.length ? spec.choices[value] : value;
  };
  return pairings(own, others).map((pairing) => {
    const options: Options = {};
    for (const spec of otherSpecs) {
      const given = others.filter((other) => other.spec === spec).map((other) => pairing.get(other));
      const entries = given.map((entry, at) =>
        entry ? valueIn(entry) : (spec.required ? spec.example : spec.default)[at],
      );
      if (given.some(Boolean) || spec.required)
        options[spec.name] = (entries.length > 1 ? entries : entries[0]) as OptionValue;
    }
    const used = [...pairing.values()].map(({ spec }) => spec);
    return { options, unshared: ownSpecs.filter((spec) => !used.includes(spec)).map(({ name }) => name) };
  });
}
