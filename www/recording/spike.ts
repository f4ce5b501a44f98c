// A spike in the loss: the tensors that moved most, and those that moved first.

import { html, nothing, type TemplateResult } from "lit-html";
import { perSession } from "../controls/per-session.js";
import { titleTerm } from "../controls/term.js";
import { menu, segmented } from "../controls/widgets.js";
import { showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import { placeOf } from "../engine/recording/steps.js";
import type { Recording } from "../engine/recording/types.js";
import type { Context, Markup } from "../state/context.js";
import { openTab } from "../views/arrangement.js";
import { saveButton } from "../views/save.js";
import { type Movement, type Mover, moversOf, type Order, ranked } from "./movers.js";
import { summariesOf } from "./tensors.js";

const MOST_LISTED = 8;

const stateOf = perSession((): { order: Order } => ({ order: "grad" }));

const times = (moved: Movement | undefined) =>
  !moved ? "–" : moved.rise === Infinity ? "∞" : `${showNumber(moved.rise, moved.rise < 100 ? 2 : 3)}×`;

const shortened = (name: string) => (name.length > 24 ? name.replace(/^(model|transformer)\.|\.weight$/g, "") : name);

function firstMovers(movers: Mover[]): string {
  const [first, ...rest] = ranked(movers, "since");
  if (first?.since === undefined) return t`No tensor's gradient or update stands out from the steps before.`;
  const others = rest.filter(({ since }) => since === first.since).length;
  return others
    ? t`${first.name} and ${others} more moved first, at step ${first.since}.`
    : t`${first.name} moved first, at step ${first.since}.`;
}

/** The last spike up to the step on screen, or else the first. */
export function spikeSection(context: Context, recording: Recording): Markup {
  const [{ spikes }, state] = [recording, stateOf(context)];
  const steps = spikes.map(({ step }) => step);
  const spike = spikes[placeOf(steps, context.frame.step)];
  if (!spike) return nothing;
  const movers = ranked(moversOf(spike), state.order);
  const goTo = (step: number) => context.player.seek(step);
  const open = (name: string) => {
    openTab(context, "Weights");
    goTo(spike.step);
    context.look({
      tensor: Math.max(
        0,
        summariesOf(recording).findIndex((it) => it.name === name),
      ),
      cell: 0,
    });
  };
  const row = ({ name, grad, update, since }: Mover): TemplateResult =>
    html`<tr><th scope="row"><button type="button" class="text" title=${name} aria-label=${name} @click=${() => open(name)}><code><bdi>${shortened(name)}</bdi></code></button></th>
      <td>${times(grad)}</td><td>${times(update)}</td><td>${since ?? "–"}</td></tr>`;
  const heads = [t`Tensor`, t`gradient`, t`update`, t`from`];
  const table = () => [
    heads,
    ...movers.map(({ name, grad, update, since }) => [name, grad?.rise, update?.rise, since]),
  ];
  const orders = [
    ["grad", t`Gradient`],
    ["update", t`Update`],
    ["since", t`First`],
  ] as const;
  const sort = (order: Order) => {
    state.order = order;
    context.glance();
  };
  const [title, summary] = [t`Spike at step ${spike.step}`, firstMovers(movers)];
  return html`<section class="spike" role="group" aria-label=${t`Spike`}>
    <div class="heading"><h2>${titleTerm("spike", title)}</h2>
      ${
        steps.length > 1
          ? menu(
              t`Spike`,
              steps.map((step) => [step, String(step)] as const),
              spike.step,
              goTo,
            )
          : nothing
      }
      ${context.frame.step === spike.step ? nothing : html`<button type="button" class="text unsaved" @click=${() => goTo(spike.step)}>${t`Go there`}</button>`}</div>
    <p>${summary}</p>
    ${segmented(t`Order of the tensors`, orders, state.order, sort)}
    <table><thead><tr>${heads.map((head) => html`<th scope="col">${head}</th>`)}</tr></thead>
      <tbody>${movers.slice(0, MOST_LISTED).map(row)}</tbody></table>
    <p class="help">${t`Each number is a multiple of that tensor's usual size since step ${spike.steps[0]}. Gradients are exact, and updates are from a sample.`}</p>
    ${saveButton(context, { title, summary, table })}
  </section>`;
}
