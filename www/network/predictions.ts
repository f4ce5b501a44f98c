// What each run's model makes of the data: a decision boundary, sample pictures, or its test rows.

import { html, nothing, type SVGTemplateResult, svg, type TemplateResult } from "lit-html";
import { titleTerm } from "../controls/term.js";
import { showNumber } from "../display/format.js";
import { badge, lookOf } from "../display/palette.js";
import { t } from "../engine/language.js";
import type { NetworkSummary } from "../generated/optiscope.js";
import type { Context, Markup } from "../state/context.js";
import type { Rgb } from "../views/contour-canvas.js";
import { colourAt, divergingRamp, gradientOf, pixels } from "../views/pixels.js";
import { saveButton } from "../views/save.js";
import type { Plane, Prediction, Training } from "../worker/protocol.js";
import { confusions, predictionSummary, predictionTable, testRows, verdict } from "./verdicts.js";

/** Not the runs' colours, which mean something else. These are Paul Tol's. */
// biome-ignore format: one colour to a bracket
const CLASS_COLOURS: Rgb[] = [[102, 85, 200], [221, 170, 51], [68, 170, 153], [204, 102, 119], [136, 204, 238], [153, 153, 51], [170, 68, 153], [17, 119, 51]];
const MOST_PICTURES = 48;
/** The least room that a sample picture takes, as `predictions.css` has it. */
const SAMPLE_CELL = [42, 50] as const;
const MOST_CONFUSED = 12;
/** In hundredths of a picture's side. */
const LABEL_MARGIN = 20;
const LETTER_WIDTH = 3.4;
/** A standardised target is coloured out to this many deviations. */
const TARGET_REACH = 2.5;

const classColour = (index: number) => CLASS_COLOURS[index % CLASS_COLOURS.length] as Rgb;
const css = (colour: Rgb) => `rgb(${colour.map(Math.round).join(" ")})`;

const dots = new WeakMap<NetworkSummary, SVGTemplateResult[]>();

function dataPoints(summary: NetworkSummary, { reach }: Plane): SVGTemplateResult[] {
  const paths = new Map<string, string>();
  const { x, y } = summary.train;
  y.forEach((target, row) => {
    const level = Math.round(8 * (0.5 + target / (2 * TARGET_REACH))) / 8;
    const colour = css(summary.classes.length ? classColour(target) : colourAt(divergingRamp(false), level));
    const [across, down] = [x[2 * row] ?? 0, -(x[2 * row + 1] ?? 0)].map((at) => (50 + (50 * at) / reach).toFixed(1));
    paths.set(colour, `${paths.get(colour) ?? ""}M${across} ${down}h0`);
  });
  return [
    svg`<path class="rim" d=${[...paths.values()].join("")} />`,
    ...[...paths].map(([colour, d]) => svg`<path stroke=${colour} d=${d} />`),
  ];
}

function boundary(
  { view: { dark } }: Context,
  summary: NetworkSummary,
  plane: Plane,
  prediction: Prediction,
): TemplateResult {
  const ramp = divergingRamp(dark);
  const picture = pixels([plane.side, plane.side], [prediction, dark], (x, y) => {
    const row = y * plane.side + x;
    if (!summary.classes.length) return colourAt(ramp, 0.5 + (prediction.outputs[row] ?? 0) / (2 * TARGET_REACH));
    const [best, lead] = verdict(prediction, summary.classes.length, row);
    return colourAt([ramp[2] as Rgb, classColour(best)], 0.5 * Math.tanh(lead / 2));
  });
  const points = dots.get(summary) ?? dataPoints(summary, plane);
  dots.set(summary, points);
  return html`${picture}<svg class="points" viewBox="0 0 100 100" aria-hidden="true">${points}</svg>`;
}

/** The names of a picture's two axes, and of the classes along both. The picture takes the rest of the square. */
function axisLabels(across: string, down: string, classes: string[] = []): TemplateResult {
  const room = (100 - LABEL_MARGIN) / classes.length;
  const letters = Math.max(2, Math.floor(room / LETTER_WIDTH));
  const both = (along: number, out: number, [top, left]: string[], kind = "") =>
    svg`<text class=${kind} x=${along} y=${out}>${top}</text><text class=${kind} transform="translate(${out} ${along}) rotate(-90)">${left}</text>`;
  const tick = (name: string, index: number) => {
    const all = [...name];
    const short = all.length > letters ? `${all.slice(0, letters - 1).join("")}…` : name;
    return both(LABEL_MARGIN + (index + 0.5) * room, LABEL_MARGIN - 3, [short, short]);
  };
  return html`<svg class="axis-names" viewBox="0 0 100 100" aria-hidden="true">
    ${both(classes.length ? 50 + LABEL_MARGIN / 2 : 50, 8, [across, down], "axis-title")}${classes.map(tick)}</svg>`;
}

function confusion(summary: NetworkSummary, prediction: Prediction): TemplateResult {
  const classes = summary.classes.slice(0, MOST_CONFUSED);
  const size = classes.length;
  const counts = confusions(summary, prediction)
    .slice(0, size)
    .map((line) => line.slice(0, size));
  const most = Math.max(1, ...counts.flat());
  const cell = (actual: number) => (count: number, best: number) =>
    html`<span class=${actual === best ? "right" : ""} .style=${`--share:${count / most}`}
      title=${t`${classes[actual]} taken for ${classes[best]}: ${count}`}>${(size < 9 && count) || ""}</span>`;
  return html`${axisLabels(t`predicted`, t`true`, classes)}
    <div class="confusion" .style=${`--size:${size};--margin:${LABEL_MARGIN}%`}>${counts.map((line, actual) => line.map(cell(actual)))}</div>`;
}

function scatter({ test }: NetworkSummary, { outputs }: Prediction): TemplateResult {
  const reach = 1.1 * Math.max(...test.y.map(Math.abs));
  const along = (value: number) => Math.max(1, Math.min(99, 50 + (50 * value) / reach || 0)).toFixed(1);
  const points = Array.from(test.y, (actual, row) => `M${along(actual)} ${along(-(outputs[row] ?? 0))}h0`);
  return html`<svg class="points" viewBox="0 0 100 100" aria-hidden="true"><path class="diagonal" d="M0 100L100 0" /><path class="own" d=${points.join("")} /></svg>
    ${axisLabels(t`true`, t`predicted`)}`;
}

function samplePictures(context: Context, summary: NetworkSummary, prediction: Prediction): TemplateResult {
  const { classes, test, features, image: [height = 1, width = 1] = [] } = summary;
  const { dark } = context.view;
  const rows = Array.from(test.y, (actual, row) => ({
    row,
    actual,
    best: verdict(prediction, classes.length, row)[0],
  }));
  const wrong = rows.filter(({ actual, best }) => actual !== best);
  const ink: [Rgb, Rgb] = dark
    ? [
        [22, 28, 36],
        [235, 240, 245],
      ]
    : [
        [244, 246, 248],
        [20, 28, 38],
      ];
  // Each canvas costs the browser a layer, so those that are cut off are left out. Their words stay.
  const [across = 0, down = 0] = context.view.sizes.get("samples") ?? [];
  const fitting = Math.ceil(across / SAMPLE_CELL[0]) * Math.ceil(down / SAMPLE_CELL[1]);
  const picture = (row: number) =>
    pixels([width, height], [summary, row, dark], (x, y) => colourAt(ink, test.x[row * features + y * width + x] ?? 0));
  const sample = ({ row, actual, best }: (typeof rows)[number], place: number) =>
    html`<li class=${actual === best ? "" : "wrong"}>
      ${place < fitting ? picture(row) : nothing}
      <span>${classes[best]}${actual === best ? nothing : html` <small>${t`not ${classes[actual]}`}</small>`}</span></li>`;
  const group = (title: string, members: typeof rows) =>
    html`<div><p class="help">${title}</p><ul class="samples" data-measure=${members === wrong ? "samples" : nothing}>${members.slice(0, MOST_PICTURES).map(sample)}</ul></div>`;
  return html`<div class="heading">${badge(lookOf(context.shown.runs?.[prediction.run], prediction.run))}
      <h2>${t`What ${context.frame.runs[prediction.run]?.label} reads`}</h2></div>
    <div class="gallery">${group(t`The first test pictures`, rows)}${group(t`Its mistakes: ${wrong.length} of ${rows.length < test.rows ? testRows(summary) : rows.length}`, wrong)}</div>`;
}

function caption({ view }: Context, summary: NetworkSummary, plane: Plane | undefined): TemplateResult {
  const {
    classes,
    feature_names: [across, up],
  } = summary;
  const rows = testRows(summary);
  const names = classes.slice(0, MOST_CONFUSED);
  const leftOut =
    names.length < classes.length ? ` ${t`(the first ${names.length} of ${classes.length} classes)`}` : "";
  if (!plane) {
    // Past a few classes, the names along the axes are cut short.
    const about = names.length > 4 ? t`${rows}, in the order ${names.join(", ")}` + leftOut : rows;
    return html`<h2>${titleTerm("predictions", t`Predictions`)}</h2><small>${about}</small>`;
  }
  const key = classes.length
    ? names.map(
        (name, index) =>
          html`<small class="class"><i .style=${`background:${css(classColour(index))}`}></i>${name}</small>`,
      )
    : html`<small class="class">−${TARGET_REACH}<i class="ramp" .style=${gradientOf(divergingRamp(view.dark))}></i>${TARGET_REACH}</small>`;
  return html`<h2>${titleTerm("predictions", classes.length ? t`Decision boundary` : t`Fitted function`)}</h2>${key}<small>${t`${across} across, ${up} up, both standardised, to ±${showNumber(plane.reach, 2)}`}</small>`;
}

export function predictions(context: Context, { summary, plane, predictions, run }: Training): Markup {
  const [first] = predictions;
  if (!summary || !first) return nothing;
  const figure = (prediction: Prediction) => {
    const look = lookOf(context.shown.runs?.[prediction.run], prediction.run);
    const report = context.frame.runs[prediction.run];
    const picture = plane
      ? boundary(context, summary, plane, prediction)
      : summary.classes.length
        ? confusion(summary, prediction)
        : scatter(summary, prediction);
    return html`<button type="button" class=${look.className} aria-pressed=${prediction.run === run} @click=${() => context.look({ selected: prediction.run })}>
      <div class="square">${picture}</div><span>${badge(look)}<span>${report?.divergence ? t`${report.label}, diverged` : report?.label}</span></span></button>`;
  };
  const runs = context.frame.runs.length;
  const unpictured =
    predictions.length < runs
      ? html`<p class="help">${t`${predictions.length} of ${runs} runs are pictured.`}</p>`
      : nothing;
  const predicted = { summary, plane, predictions };
  const told = predictionSummary(context, predicted);
  return html`<section class="predictions" role="group" aria-label=${t`Predictions`} aria-description=${told}>
    ${
      summary.image && summary.classes.length && !plane
        ? samplePictures(context, summary, first)
        : html`<div class="heading">${caption(context, summary, plane)}</div><div class="multiples" .style=${`--count:${predictions.length}`}>${predictions.map(figure)}</div>${unpictured}`
    }
    ${saveButton(context, { title: t`Predictions`, summary: told, table: () => predictionTable(context, predicted) })}
  </section>`;
}
