// The one layout of every network: the loss as the stage, with what the model does beside it, and tabs of details below.

import { html, nothing } from "lit-html";
import { comparing } from "../controls/compare-entry.js";
import { signposts } from "../controls/signposts.js";
import { transport } from "../controls/transport.js";
import { segmented } from "../controls/widgets.js";
import { badge, lookOf } from "../display/palette.js";
import { phrase, say, t } from "../engine/language.js";
import { INSTRUMENTS } from "../engine/panel-names.js";
import type { Context, Markup } from "../state/context.js";
import type { Shows } from "../state/kinds.js";
import { Lazy } from "../state/lazy.js";
import { type Arrangement, openTab, type Tab, tabsOf } from "../views/arrangement.js";
import { rateChart } from "../views/curves.js";
import { shownInside } from "../views/inspector.js";
import type { Training } from "../worker/protocol.js";
import { accuracyChart, trainingCurves } from "./curves.js";
import { trainingInspector } from "./inspector.js";
import { keepView } from "./kept-view.js";
import { modelMap } from "./map.js";
import { progress } from "./progress.js";
import { tensorPanels } from "./tensors.js";

/** A stage narrower than this, as on a phone, holds the loss alone. */
const NARROWEST_SHARED = 440;

/** The model's map, and the tensor that is open. */
export function weightsTab(context: Context, training: Training, shows: Shows): Tab {
  const { summary, sizes, tensor } = training;
  const content = () => [
    summary && sizes ? modelMap(context, summary.tensors, sizes, tensor) : nothing,
    context.paced(() => tensorPanels(context, training)),
  ];
  return [shows("moments"), phrase("Weights"), content];
}

const instrumentViews = new Lazy(() => import("../instruments/panels.js"));

/** A figure with chosen panels has the instruments that it names. The whole playground has their switches. */
function instrumentsTab(context: Context, training: Training, shows: Shows): Tab {
  const isWhole = shows("any panel at all");
  const named = isWhole ? [] : INSTRUMENTS.filter(shows);
  const content = () => context.part(instrumentViews)?.instruments(context, training, named);
  return [isWhole ? shows("moments") : named.length > 0, phrase("Instruments"), content];
}

export function details(context: Context, { run }: Training, { tabs, className }: Arrangement): Markup {
  const offered = tabs.filter(([shown]) => shown);
  const [, chosen, content] = offered.find(([, name]) => name === tabsOf(context).tab) ?? offered[0] ?? [];
  if (!chosen || !content) return nothing;
  const [choices, { runs }] = [offered.map(([, name]) => [name, say(name)] as const), context.frame];
  const bar = html`<div class="heading">${segmented(t`Details`, choices, chosen, (name) => openTab(context, name))}
    ${runs.length > 1 && chosen !== "Results" ? html`<small>${badge(lookOf(context.shown.runs?.[run], run))}${runs[run]?.label}</small>` : nothing}</div>`;
  return html`<section class="details ${className}" role="group" aria-label=${t`Details`}>
    ${offered.length > 1 ? bar : nothing}
    <div class="tab of-${chosen.toLowerCase()}" data-measure=${chosen}>${context.paced(content)}</div>
  </section>`;
}

export function arrange(context: Context, training: Training, shows: Shows, own: Arrangement): [Markup, ...Markup[]] {
  if (shows("any panel at all")) keepView(context);
  const work = context.smooth((newest) => progress(newest, newest.frame.training ?? training));
  const bars: Markup[] = [transport(context, work), signposts(shows, t`Data`), own.handy ?? nothing];
  const results: Tab = [shows("results"), phrase("Results"), () => comparing(context)?.resultsTable(context)];
  const withResults = (context.shown.seeds ?? 1) > 1 ? [results, ...own.tabs] : [...own.tabs, results];
  const tabs = details(context, training, { ...own, tabs: [...withResults, instrumentsTab(context, training, shows)] });
  const inspector = trainingInspector(context, training, shownInside(shows), own.lead);
  const outputs =
    own.outputs && shows("network")
      ? html`<div class="model-outputs" data-measure="Outputs">${own.outputs()}</div>`
      : nothing;
  const accuracy = accuracyChart(context, training);
  const rate = html`${context.paced(() => rateChart(context, training.lr))}`;
  if (outputs === nothing || !shows("loss")) {
    const curves = shows("loss") ? trainingCurves(context, training, accuracy, rate) : nothing;
    const middle: Markup[] = own.stage === undefined ? [curves, tabs] : [tabs, curves];
    return [own.stage ?? outputs, ...bars, ...middle, inspector];
  }
  const isShared = (context.view.sizes.get("overview")?.[0] ?? Infinity) >= NARROWEST_SHARED;
  const aside = html`<div class="aside">${accuracy}${isShared ? nothing : rate}${outputs}</div>`;
  const stage = html`<div class="overview" data-measure="overview">
    ${trainingCurves(context, training, nothing, isShared ? rate : nothing)}${isShared ? aside : nothing}</div>`;
  return [stage, ...bars, isShared ? nothing : aside, tabs, inspector];
}
