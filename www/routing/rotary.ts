// The pairs of one vector, turning with its position. The operator itself computes every point.

import { html, nothing, svg, type TemplateResult } from "lit-html";
import { optionControl } from "../controls/option.js";
import { perSession } from "../controls/per-session.js";
import { segmented } from "../controls/widgets.js";
import { showNumber } from "../display/format.js";
import { type Fault, toFault } from "../engine/errors.js";
import { marked, phrase, t } from "../engine/language.js";
import type { OptionSpec } from "../generated/optiscope.js";
import { type Context, complaintAbout } from "../state/context.js";
import { saveButton } from "../views/save.js";
import { expertColour } from "./colours.js";
import { sized } from "./sized.js";

const X = [0.9, 0.3, 0.7, -0.5, 0.4, 0.8, -0.6, 0.6];
const [WIDTH, PAIRS, POSITIONS] = [X.length, X.length / 2, 64];
/** Models use 10,000 or more, over more pairs and positions than fit here. */
const BASE = 100;
/** A unit, in a dial that runs from −50 to 50. */
const RADIUS = 38;

const POSITION: OptionSpec = {
  ...sized("position", phrase("Where the vector stands in its sequence."), POSITIONS, 0),
  slider: { scale: "linear", from: 0, to: POSITIONS - 1 },
};

interface State {
  mode: number;
  position: number;
  /** By mode: positions × width. Null while it is being computed. */
  results: (ArrayLike<number> | null)[];
  fault?: Fault;
}

const stateOf = perSession((): State => ({ mode: 0, position: 5, results: [] }));

const pairOf = (mode: number, column: number) => (mode ? Math.floor(column / 2) : column % PAIRS);
const speedOf = (pair: number) => BASE ** (-pair / PAIRS);

async function compute(context: Context, state: State, mode: number): Promise<void> {
  const table = (value: (position: number, column: number) => number) => ({
    data: Float32Array.from({ length: POSITIONS * WIDTH }, (_, at) => value(Math.floor(at / WIDTH), at % WIDTH)),
    shape: [1, 1, POSITIONS, WIDTH],
  });
  const ofAngle = (wave: (angle: number) => number) =>
    table((position, column) => wave(position * speedOf(pairOf(mode, column))));
  state.results[mode] = null;
  try {
    const operands = { x: table((_, column) => X[column] ?? 0), cos: ofAngle(Math.cos), sin: ofAngle(Math.sin), mode };
    state.results[mode] = (await context.session.connection.call("rotate", operands)).data;
  } catch (error) {
    state.fault = toFault(error);
  }
  context.glance();
}

function dial({ mode, position }: State, y: ArrayLike<number>, pair: number, style: string): TemplateResult {
  const [a = 0, b = 0] = [...X.keys()].filter((column) => pairOf(mode, column) === pair);
  const tip = (at: number) => [RADIUS * (y[at * WIDTH + a] ?? 0), -RADIUS * (y[at * WIDTH + b] ?? 0)] as const;
  const trail = Array.from({ length: position }, (_, at) => {
    const [across, down] = tip(at);
    return svg`<circle class="past" cx=${across} cy=${down} r="1.8" opacity=${0.15 + 0.6 * 0.9 ** (position - at)} />`;
  });
  const [across, down] = tip(position);
  return html`<figure .style=${style}>
    <svg viewBox="-50 -50 100 100" role="img" aria-label=${t`Pair ${pair}, of values ${a} and ${b}`}>
      <path class="cross" d="M-46 0H46M0-46V46" /><circle class="cross" r=${Math.hypot(...tip(0))} />
      <path class="before" d="M0 0L${tip(0).join(" ")}" />${trail}
      <path class="after" d="M0 0L${across} ${down}" /><circle cx=${across} cy=${down} r="4.5" />
    </svg>
    <figcaption>y<sub>${a}</sub>, y<sub>${b}</sub><small>${showNumber(position * speedOf(pair), 3)} rad</small></figcaption>
  </figure>`;
}

export function rotaryPairs(context: Context): TemplateResult {
  const state = stateOf(context);
  const { mode, position, results, fault } = state;
  if (results[mode] === undefined) compute(context, state, mode);
  const y = results[mode];
  const set = (change: Partial<State>) => {
    Object.assign(state, change);
    context.glance();
  };
  const move = (_: OptionSpec, to: unknown) =>
    set({ position: Math.max(0, Math.min(POSITIONS - 1, Math.round(Number(to)) || 0)) });
  const style = (pair: number) => `--colour:${expertColour(pair, PAIRS, context.view.dark).css}`;
  const row = (name: string, values: ArrayLike<number>, from: number) =>
    html`<tr><th scope="row">${name}</th>${X.map(
      (_, column) =>
        html`<td .style=${style(pairOf(mode, column))}>${values[from + column]
          ?.toFixed(2)
          .replace("-", "−")
          .replace(/^(−?)0/, "$1")}</td>`,
    )}</tr>`;
  const modes = [
    [0, t`0: halves`],
    [1, t`1: interleaved`],
  ] as const;
  const title = t`Rotary position embedding`;
  const angles = Array.from({ length: PAIRS }, (_, pair) => showNumber(position * speedOf(pair), 3));
  const summary = t`At position ${position}, the pairs have turned by ${angles.join(", ")} radians.`;
  const table = () => [
    [t`index`, t`pair`, t`angle`, "x", "y"],
    ...X.map((x, at) => [at, pairOf(mode, at), position * speedOf(pairOf(mode, at)), x, y?.[position * WIDTH + at]]),
  ];
  const divisor = html`${BASE}<sup>i/${PAIRS}</sup>`;
  return html`<section class="rotary" role="group" aria-label=${title}>
    <h2><code>rotary_position_embedding</code></h2>
    ${segmented<number>(t`Rotary mode`, modes, mode, (chosen) => set({ mode: chosen }))}
    ${fault ? complaintAbout(fault) : nothing}
    <div class="pairs">${y ? Array.from({ length: PAIRS }, (_, pair) => dial(state, y, pair, style(pair))) : nothing}</div>
    ${optionControl(context, POSITION, { path: ["rotary"], values: { position }, set: move }, false)}
    <table>${row("x", X, 0)}${row("y", y ?? [], position * WIDTH)}</table>
    <p class="help">${marked`Values of one colour form a pair. Pair i turns by position ÷ ${divisor} radians and keeps its length, so a query's product with a key depends on their positions only through the distance between them.`}</p>
    ${saveButton(context, { title, summary, table })}
  </section>`;
}
