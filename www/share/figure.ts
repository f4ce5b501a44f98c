// A picture that stands alone: with its title, its legend and the names of its axes.

import { html, nothing, render, type TemplateResult } from "lit-html";
import { showCount } from "../display/format.js";
import { badge, lookOf } from "../display/palette.js";
import { phrase, say, t } from "../engine/language.js";
import { type Path, valueAt } from "../engine/paths.js";
import type { Scene } from "../engine/types.js";
import type { Chart, Series } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { drawing } from "../views/chart.js";
import type { Subject } from "../views/save.js";
import { acrossName, seriesName } from "../views/summaries.js";
import type { Pair, Wants } from "../worker/protocol.js";
import { paint, tag, xmlText } from "./svg.js";
import { Tracing } from "./tracing.js";

/** Small, so that type is large once the figure fills a slide. With the rest it comes to about 16:9. */
const CHART_SIZE: Pair = [600, 250];
const MARGIN = 16;
const NOMINAL_WIDTH = 1280;

export interface Figure {
  svg: string;
  size: Pair;
}

function pathTo(wanted: object, within: unknown, depth = 4): Path | undefined {
  if (within === wanted) return [];
  if (!depth || typeof within !== "object" || !within || ArrayBuffer.isView(within)) return undefined;
  for (const [key, value] of Object.entries(within)) {
    const rest = pathTo(wanted, value, depth - 1);
    if (rest) return [key, ...rest];
  }
  return undefined;
}

/** The same chart, from a frame that asks for it at a slide's size. */
export async function enlarged({ session, view, frame }: Context, chart: Chart, measure: string): Promise<Chart> {
  const [path, size] = [pathTo(chart, frame), view.sizes.get(measure)];
  if (!path || !size) return chart;
  const resized = (wants: Wants) =>
    Object.fromEntries(Object.entries(wants).map(([key, value]) => [key, value === size ? CHART_SIZE : value]));
  return (valueAt(await session.frameWith((wants) => resized(wants) as Wants), path) as Chart | undefined) ?? chart;
}

function runEntry({ shown, frame }: Context, run: number, part = "main"): TemplateResult {
  const look = lookOf(shown.runs?.[run], run);
  const { label, diverged_at, seeds } = frame.runs[run] ?? {};
  const name =
    part === "ema"
      ? t`${label} average`
      : diverged_at == null || seeds?.[1]
        ? label
        : t`${label}, diverged at step ${diverged_at}`;
  return html`<span>${badge({ ...look, className: `${look.className} ${part}` })}<span>${name}</span></span>`;
}

/** The fainter curves that a chart has, which a slide may do without. */
export function extrasOf(series: Series[], earlier: Series[]): [part: string, name: string][] {
  const all = { train: t`training`, batch: t`each batch`, earlier: t`before the last change` };
  const has = (wanted: string) => (wanted === "earlier" ? earlier.length : series.some(({ part }) => part === wanted));
  return Object.entries(all).filter(([part]) => has(part));
}

function chartLegend(context: Context, { series }: Chart, earlier: Series[], omitted: Set<string>): unknown[] {
  const stroke = (look: string, name: string) => html`<span><i class="swatch ${look}"></i><span>${name}</span></span>`;
  const entries = series.map((one, place) => {
    const { run, part } = one;
    if (part === "main" || part === "ema") return runEntry(context, run, part);
    if (part === "repeat") return stroke(`n${place % 4}`, seriesName(context, one));
    const own = ["x", "y", "limit"].includes(part);
    return own
      ? stroke(`${lookOf(context.shown.runs?.[run], run).className} ${part}`, seriesName(context, one))
      : nothing;
  });
  const strokes = [
    series.some(({ part }) => part === "train") && stroke("", t`test`),
    series.some(({ part }) => part === "low") &&
      stroke("band", t`range of ${showCount(context.shown.seeds ?? 1, "seed")}`),
    ...extrasOf(series, earlier).map(([part, name]) => !omitted.has(part) && stroke(part, name)),
  ];
  return [entries, html`<span class="kinds">${strokes.filter(Boolean)}</span>`];
}

const MODEL_NAMES: Record<string, string> = { mlp: "MLP", cnn: "CNN", moe: phrase("mixture of experts") };

function problemName({ problem }: Scene, { catalog }: Context): string {
  if (problem.kind === "surface")
    return problem.formula ?? say(catalog.surfaces.find(({ name }) => name === problem.name)?.label ?? "");
  if (problem.kind !== "network") return "";
  const { data, model } = problem;
  const named = "name" in data ? catalog.datasets.find(({ name }) => name === data.name)?.label : undefined;
  const task = named ? say(named) : "target" in data ? t`Predicting ${data.target}` : t`Own data`;
  const { kind = "mlp" } = model;
  return `${task}, ${say(MODEL_NAMES[kind] ?? kind)}`;
}

/** `holder` is the subject's element. A chart's heading and legend are laid out beside it, unseen, to take its styles. */
export function figureOf(
  context: Context,
  subject: Subject,
  holder: HTMLElement,
  chart: Chart | undefined,
  omitted: Set<string>,
): Figure {
  const { shown, frame } = context;
  const [width, height] = chart?.backdrop.size ?? [holder.offsetWidth, holder.offsetHeight];
  const whose = subject.tensor && frame.runs[context.inspected ?? 0]?.label;
  // A sweep shows whole runs, wherever the timeline is.
  const when = frame.runs.length && !holder.closest(".sweep-picture") && t`step ${context.inspectedStep}`;
  const about = [whose, problemName(shown, context), when].filter(Boolean).join(" · ");
  const earlier = omitted.has("earlier") ? [] : (subject.plot?.earlier ?? []);
  const legend = chart
    ? chartLegend(context, chart, earlier, omitted)
    : subject.runs && frame.runs.map((_, run) => runEntry(context, run));
  const proof = Object.assign(document.createElement("div"), { className: "proof" });
  proof.style.width = `${width}px`;
  render(
    html`<h2>${subject.title} <small>${about}</small></h2>
      ${legend ? html`<div class="entries">${legend}</div>` : nothing}
      ${
        chart
          ? html`<div class="chart" .style=${`height:${height}px`}><svg>${drawing(context, { ...chart, series: chart.series.filter(({ part }) => !omitted.has(part)) }, earlier)}</svg></div>
              <p class="across">${acrossName(context)}</p>`
          : nothing
      }`,
    proof,
  );
  holder.after(proof);
  try {
    const tracing = new Tracing();
    const [heading, top] = [tracing.trace(proof), proof.offsetHeight];
    const paper = getComputedStyle(holder.closest(".root") ?? holder).backgroundColor;
    proof.remove();
    const picture = chart ? "" : tag("g", { transform: `translate(0 ${top})` }, tracing.trace(holder));
    const [across, down] = [width + 2 * MARGIN, top + (chart ? 0 : height) + 2 * MARGIN];
    const size: Pair = [NOMINAL_WIDTH, Math.round((NOMINAL_WIDTH * down) / across)];
    const contents = [
      tag("title", {}, xmlText(subject.title)),
      tag("rect", { x: -MARGIN - 1, y: -MARGIN - 1, width: across + 2, height: down + 2, ...paint("fill", paper) }),
      heading,
      picture,
    ];
    const spaces = { xmlns: "http://www.w3.org/2000/svg", "xmlns:xlink": "http://www.w3.org/1999/xlink" };
    const viewBox = [-MARGIN, -MARGIN, across, down].join(" ");
    return { svg: tag("svg", { ...spaces, width: size[0], height: size[1], viewBox }, contents.join("\n")), size };
  } finally {
    proof.remove();
  }
}
