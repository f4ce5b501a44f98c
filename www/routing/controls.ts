// The arguments of the gating and of moe_init_routing_v2.

import { html, nothing, type TemplateResult } from "lit-html";
import { type Holder, holderAt, optionControl } from "../controls/option.js";
import { titleTerm } from "../controls/term.js";
import { checkbox, menu, segmented } from "../controls/widgets.js";
import { showCount, showNumber } from "../display/format.js";
import { marked, phrase, say, t } from "../engine/language.js";
import type { Path } from "../engine/paths.js";
import type { RoutingProblem } from "../engine/types.js";
import type { Mode, OptionSpec, RoutingReport } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { percent } from "./bars.js";
import { batchOf } from "./batch.js";
import { routingInput } from "./input.js";
import { holdsOf } from "./intake.js";
import { sized } from "./sized.js";
import { stackDials } from "./stack.js";
import { tallyOf } from "./tally.js";

const MODES: Record<Mode, [string, string]> = {
  dropless: [phrase("Dropless"), phrase("Every slot gets a row, sorted by expert.")],
  active: [
    phrase("Active"),
    phrase("Only the first active_num rows are kept, so the highest-numbered experts lose theirs."),
  ],
  drop_pad: [
    phrase("Drop/Pad"),
    phrase("Every expert gets the same number of rows. Late slots are dropped, and spare rows are zeros."),
  ],
};

const counts = () =>
  [
    [0, t`none`],
    [2, t`counts`],
    [1, t`running sum`],
  ] as const;

function dialsOf(routing: RoutingReport) {
  const { slots, kept, busiest, batch } = tallyOf(batchOf(routing));
  const { tokens, experts, choices, capacity } = batch;
  const even = slots / Math.max(1, experts);
  const enough = Math.ceil((100 * busiest) / even) / 100;
  const outcome =
    kept < slots ? t`Drops ${showCount(slots - kept, "slot")}, or ${percent(slots - kept, slots)}.` : t`Drops none.`;
  // A capacity is rounded up, so one that just fits may come from a factor below `enough`.
  const advice =
    busiest <= tokens && capacity !== busiest ? ` ${t`A factor of ${showNumber(enough)} keeps them all.`}` : "";
  return {
    factor: {
      ...sized("capacity_factor", outcome + advice, 1, Number((capacity / even).toPrecision(3))),
      kind: "number",
      slider: { scale: "linear", from: 0.25, to: Math.max(2.25, Math.ceil(enough) + 0.25) },
    },
    capacity: sized("expert_capacity", t`How many rows each expert has room for.`, tokens, capacity),
    active: sized("active_num", t`How many slots get a row, in all. It counts slots, not tokens.`, slots, batch.rows),
    experts: sized(
      "expert_num",
      t`The number of experts. If unset, it is the highest id plus one.`,
      16,
      experts,
      false,
    ),
    topK: sized("top_k", t`How many experts each token goes to.`, Math.min(experts, 16), choices),
    padded: { ...sized("drop_pad_mode", say(MODES.drop_pad[1]), 1, 0), kind: "flag" },
    renorm: { ...sized("renorm", t`Scale each token's gates to sum to 1.`, 1, 0), kind: "flag" },
  } satisfies Record<string, OptionSpec>;
}

const choosing = (problem: RoutingProblem, dials: ReturnType<typeof dialsOf>): OptionSpec[] =>
  holdsOf(problem) === "logits" ? [dials.topK, dials.renorm] : [dials.experts];

/** Those that can be set alone, without clashing with what the problem gives. */
export function routingOptions(problem: RoutingProblem, routing: RoutingReport): OptionSpec[] {
  const dials = dialsOf(routing);
  return [
    ...choosing(problem, dials),
    ...(problem.expert_capacity == null ? [dials.factor] : []),
    ...(problem.capacity_factor == null ? [dials.capacity] : []),
    dials.active,
    dials.padded,
  ];
}

const isPadded = (problem: RoutingProblem) => Boolean(problem.drop_pad_mode ?? problem.capacity_factor != null);

/** In Drop/Pad, a size of 0 is refused, while the other modes take it for "unused". Left out, it is worked out. */
function withPadding(problem: RoutingProblem, on: boolean): RoutingProblem {
  const isUnused = (key: string, value: unknown) => on && value === 0 && /^expert_(capacity|num)$/.test(key);
  const kept = Object.entries(problem).filter(([key, value]) => !isUnused(key, value));
  return { ...(Object.fromEntries(kept) as RoutingProblem), drop_pad_mode: on ? 1 : 0 };
}

/** The operator spells `drop_pad_mode` 0 or 1, but it is a switch. */
export function routingKnob(context: Context, path: Path): unknown {
  const [{ problem }, [part, key, axis, ...rest]] = [context.draft, path];
  if (problem.kind !== "routing" || part !== "problem" || rest.length) return undefined;
  if (key === "index") {
    const dials = stackDials(context, problem).map((dial) => html`${dial}${context.complaint([part, key])}`);
    return axis === undefined && dials.length ? dials : dials.find((_, at) => at === axis);
  }
  if (key !== "drop_pad_mode" || axis !== undefined || !context.frame.routing) return undefined;
  const set: Holder["set"] = (_, on) => context.edit([part], withPadding(problem, Boolean(on)));
  const holder = { path: [part], values: { drop_pad_mode: isPadded(problem) }, set };
  return optionControl(context, dialsOf(context.frame.routing).padded, holder, false);
}

/** The factor and the capacity are two views of one number: moving either takes the other out of the scene. */
function capacityHolder(context: Context, { capacity_factor, expert_capacity, ...rest }: RoutingProblem): Holder {
  return {
    path: ["problem"],
    values: { capacity_factor, expert_capacity },
    set: ({ name }, value) =>
      context.edit(["problem"], { ...rest, drop_pad_mode: 1, ...(value !== undefined && { [name]: value }) }),
  };
}

export function routingControls(context: Context, problem: RoutingProblem): TemplateResult | typeof nothing {
  const routing = context.frame.routing;
  if (!routing) return nothing;
  const dials = dialsOf(routing);
  const [tokens = 1, choices = 1] = routing.expert_idx.shape;
  const mode: Mode = isPadded(problem) ? "drop_pad" : (problem.active_num ?? 0) !== 0 ? "active" : "dropless";
  const setMode = (chosen: Mode) =>
    context.edit(["problem"], {
      ...withPadding(problem, chosen === "drop_pad"),
      active_num: chosen === "active" ? Math.ceil(0.75 * tokens * choices) : 0,
    });
  const holder = holderAt(context, ["problem"]);
  const dial = (spec: OptionSpec) => optionControl(context, spec, holder);
  const [countFlag, beforeFlag] = ["expert_tokens_count_or_cumsum_flag", "expert_tokens_before_capacity_flag"] as const;
  const counting =
    mode === "drop_pad"
      ? checkbox(t`counts, before any drop`, problem[beforeFlag] ?? false, (on) =>
          context.edit(["problem", beforeFlag], on),
        )
      : menu<number>(countFlag, counts(), problem[countFlag] ?? 0, (flag) =>
          context.edit(["problem", countFlag], flag),
        );
  const modes = (Object.keys(MODES) as Mode[]).map((name) => [name, say(MODES[name][0])] as const);
  return html`${routingInput(context, problem, routing)}
    <section class="routing-arguments" role="group" aria-label=${t`Arguments`}>
      <h2>${titleTerm("capacity", t`Mode`)}</h2>
      ${segmented(t`Mode`, modes, mode, setMode)}
      <p class="help">${say(MODES[mode][1])}</p>
      ${mode === "active" ? dial(dials.active) : nothing}
      ${mode === "drop_pad" ? [dials.factor, dials.capacity].map((spec) => optionControl(context, spec, capacityHolder(context, problem))) : nothing}
      ${choosing(problem, dials).map(dial)}
      <h2><code>expert_tokens</code></h2>
      ${counting}
      <p class="help">${marked`Set by ${html`<code>${mode === "drop_pad" ? beforeFlag : countFlag}</code>`}.`}</p>
    </section>`;
}
