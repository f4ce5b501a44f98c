// A map of the whole model: layers by kind of tensor, coloured by one size of each. A cell opens its tensor.

import { html, nothing, type TemplateResult } from "lit-html";
import { perSession } from "../controls/per-session.js";
import { menu } from "../controls/widgets.js";
import { showNumber } from "../display/format.js";
import { phrase, say, t } from "../engine/language.js";
import type { TensorSizes, TensorSummary } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import type { Rgb } from "../views/contour-canvas.js";
import { ARROWS } from "../views/gestures.js";
import { colourAt, gradientOf, magnitudeRamp } from "../views/pixels.js";
import { saveButton } from "../views/save.js";
import type { Pair } from "../worker/protocol.js";
import { type Block, type Column, mapGrid } from "./map-grid.js";

/** A recording also has the weights' own, which may be all that a checkpoint holds. */
type Sizes = TensorSizes & { param?: number[] };
type Size = keyof Sizes;

const SIZES: [Size, string][] = [
  ["grad", phrase("Gradient size")],
  ["second_moment", phrase("Second moment")],
  ["update_ratio", phrase("Update-to-weight ratio")],
  ["param", phrase("Weight size")],
];
/** The powers of ten that the colours span, at most. */
const DECADES = 8;
/** A row of so few cells has room for their values, and one of so few for labels that are not turned. */
const FEW_COLUMNS = 2;
const LEVEL_COLUMNS = 4;
/** Members of a cell lie side by side, in lines of at most this many. */
const MOST_ACROSS = 16;

const stateOf = perSession((): { size?: Size; pointed?: number } => ({}));
const grids = new WeakMap<TensorSummary[], Block[]>();

const across = ({ members }: Column) => Math.min(members, MOST_ACROSS);
/** In widths of a plain cell. */
const widthOf = (column: Column) => Math.max(1, across(column) / 2);
const totalWidth = (columns: Column[]) => columns.reduce((sum, column) => sum + widthOf(column), 0);

/** Black or white, whichever has more contrast by WCAG's luminance. */
function inkOn([red, green, blue]: Rgb): string {
  const linear = (channel: number) => ((channel / 255 + 0.055) / 1.055) ** 2.4;
  return 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) > 0.179 ? "#000" : "#fff";
}

/** The powers of ten at the ends of the colour bar. */
function decadesOf(values: number[]): Pair {
  const powers = values.map(Math.log10).filter(Number.isFinite);
  const high = powers.length ? Math.ceil(Math.max(...powers)) : 0;
  return [Math.max(high - DECADES, Math.floor(Math.min(high - 1, ...powers))), high];
}

/** The tensor that an arrow key leads to. Up and down keep the same share of the way along a row. */
function neighbour(blocks: Block[], from: number, [right, down]: Pair): number {
  const lines = blocks.flatMap(({ rows }) => rows.map(({ cells }) => cells.flat()));
  const row = lines.findIndex((line) => line.includes(from));
  const [line = [], next = line] = [lines[row], lines[row + down]];
  return next[Math.floor(((line.indexOf(from) + 0.5) * next.length) / line.length) + right] ?? from;
}

/** Neighbouring columns of one module. */
function groupsOf(columns: Column[]): Column[][] {
  const groups: Column[][] = [];
  for (const column of columns) {
    const last = groups.at(-1);
    if (last?.[0]?.group === column.group) last.push(column);
    else groups.push([column]);
  }
  return groups;
}

function blockView({ family, columns, rows }: Block, cell: (tensor: number) => TemplateResult): TemplateResult {
  const groups = groupsOf(columns);
  const spread = (content: (column: Column) => unknown, named: boolean) =>
    groups.map(
      (group) =>
        html`<div class="module" .style=${`flex:${totalWidth(group)}`}>
          ${named ? html`<b title=${group[0]?.group ?? ""}>${totalWidth(group) > 1 ? group[0]?.group : ""}</b>` : nothing}${group.map(content)}</div>`,
    );
  const label = (column: Column) =>
    html`<span class=${columns.length <= LEVEL_COLUMNS || widthOf(column) >= 2 ? "unturned" : ""} .style=${`flex:${widthOf(column)}`}><i>${column.label}</i></span>`;
  const line = ({ label, cells }: Block["rows"][number]) => {
    const members = (column: Column) =>
      html`<span .style=${`flex:${widthOf(column)};--across:${across(column)}`}>${cells[columns.indexOf(column)]?.map(cell)}</span>`;
    return html`<div class="map-row"><span aria-hidden="true" title=${label}>${label}</span>${spread(members, false)}</div>`;
  };
  const named = columns.some(({ group }) => group);
  return html`<div class="map-block ${columns.length > FEW_COLUMNS ? "" : "few"} ${family || rows.every(({ label }) => /^\d+$/.test(label)) ? "numbered" : ""}">
    ${columns.length > 1 ? html`<div class="map-head" aria-hidden="true"><span><i>${family}</i></span>${spread(label, named)}</div>` : nothing}
    ${rows.map(line)}
  </div>`;
}

export function modelMap(context: Context, tensors: TensorSummary[], sizes: Sizes, opened: number): TemplateResult {
  const [state, ramp] = [stateOf(context), magnitudeRamp(context.view.dark)];
  const blocks = grids.get(tensors) ?? mapGrid(tensors.map(({ name }) => name));
  grids.set(tensors, blocks);
  const offered = SIZES.filter(([size]) => sizes[size]);
  const [usual = "grad"] = offered.find(([size]) => sizes[size]?.some((value) => !Number.isNaN(value))) ?? [];
  const chosen = state.size && sizes[state.size] ? state.size : usual;
  const values = sizes[chosen] ?? [];
  const [low, high] = decadesOf(values);
  const change = (change: Partial<typeof state>) => {
    Object.assign(state, change);
    context.glance();
  };
  const open = (tensor: number | undefined) => {
    state.pointed = undefined;
    if (tensor !== undefined && tensor !== context.view.tensor)
      context.look({ tensor, cell: 0, hoveredCell: undefined });
  };
  const shown = (tensor: number, digits: number) =>
    Number.isNaN(values[tensor]) ? t`none` : showNumber(values[tensor] ?? 0, digits);
  const cell = (tensor: number) => {
    const share = (Math.log10(values[tensor] ?? 0) - low) / (high - low);
    const [red, green, blue] = colourAt(ramp, share).map(Math.round) as Rgb;
    const ink = inkOn([red, green, blue]);
    const paint = Number.isNaN(values[tensor]) ? "" : `background:rgb(${red} ${green} ${blue});color:${ink}`;
    return html`<i role="option" id="tensor-${tensor}" data-tensor=${tensor} aria-label="${tensors[tensor]?.name} ${shown(tensor, 2)}"
      aria-selected=${tensor === opened} .style=${paint}><small>${shown(tensor, 2)}</small></i>`;
  };
  const tensorAt = ({ target }: Event) => {
    const tensor = (target as Element).closest<HTMLElement>("[data-tensor]")?.dataset.tensor;
    return tensor === undefined ? undefined : Number(tensor);
  };
  const key = (event: KeyboardEvent) => {
    const way = ARROWS[event.key];
    if (!way) return;
    event.preventDefault();
    const next = neighbour(blocks, Math.min(context.view.tensor, tensors.length - 1), way);
    (event.currentTarget as Element).querySelector(`#tensor-${next}`)?.scrollIntoView({ block: "nearest" });
    open(next);
  };
  const read = state.pointed !== undefined && state.pointed < tensors.length ? state.pointed : opened;
  const choices = offered.map(([size, name]) => [size, say(name)] as const);
  const title = choices.find(([size]) => size === chosen)?.[1] ?? "";
  const known = values.flatMap((value, tensor) => (Number.isNaN(value) ? [] : tensor));
  const ranked = known.sort((a, b) => (values[a] ?? 0) - (values[b] ?? 0));
  const [least, most] = [ranked[0], ranked.at(-1)].map(
    (at) => at !== undefined && `${tensors[at]?.name} (${shown(at, 3)})`,
  );
  const summary = most ? t`${title} is largest in ${most}, and smallest in ${least}.` : t`There are no values yet.`;
  const table = () => [
    [t`Tensor`, ...choices.map(([, name]) => name)],
    ...tensors.map(({ name }, tensor) => [name, ...choices.map(([size]) => sizes[size]?.[tensor])]),
  ];
  const width = Math.max(...blocks.map(({ columns }) => totalWidth(columns)));
  return html`<figure class="map" .style=${`--columns:${width}`}>
    ${menu(t`Colour the model by`, choices, chosen, (size) => change({ size }))}
    <div class="map-cells" role="listbox" tabindex="0" aria-label=${t`Tensors of the model`} aria-activedescendant="tensor-${opened}"
      aria-description=${summary} @keydown=${key} @click=${(event: Event) => open(tensorAt(event))}
      @pointerover=${(event: Event) => change({ pointed: tensorAt(event) })} @pointerleave=${() => change({ pointed: undefined })}>
      ${blocks.map((block) => blockView(block, cell))}
    </div>
    <div class="key"><i .style=${gradientOf(ramp)}></i><span>${showNumber(10 ** low)}</span>
      <span>${chosen === "update_ratio" ? t`log` : t`RMS, log`}</span><span>${showNumber(10 ** high)}</span></div>
    <p class="map-reading"><code><bdi>${tensors[read]?.name}</bdi></code><b>${shown(read, 4)}</b></p>
    ${saveButton(context, { title: t`${title} of each tensor`, summary, table })}
  </figure>`;
}
