// A control for any row of the catalog's option tables.

import { html, nothing, type TemplateResult } from "lit-html";
import { live } from "lit-html/directives/live.js";
import { say, t } from "../engine/language.js";
import { type Path, valueAt } from "../engine/paths.js";
import type { OptionSpec, Slider } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { switchPart } from "./switching.js";
import { codeTerm } from "./term.js";
import { checkbox, menu, numberBox, readNumber, textOf, unlessTyping } from "./widgets.js";

const NOTCHES = 200;

/** An object of options in the scene. */
export interface Holder {
  /** Where errors about it point. */
  path: Path;
  values: Readonly<Record<string, unknown>>;
  set(spec: OptionSpec, value: unknown): void;
}

export function holderAt(context: Context, path: Path): Holder {
  const current = () => (valueAt(context.session.draft, path) ?? {}) as Holder["values"];
  return { path, values: current(), set: (spec, value) => context.edit(path, withOption(current(), spec, value)) };
}

/** Whether `values` spells the option by its aliases, as with `beta1` and `beta2` for `betas`. */
const usesAliases = (spec: OptionSpec, values: Holder["values"]) =>
  spec.aliases.some((alias) => Object.hasOwn(values, alias));

/** A copy of `values` with the option set, in the spelling that it has there. */
export function withOption(
  values: Holder["values"],
  spec: OptionSpec,
  value: unknown,
  byAlias = usesAliases(spec, values),
): Holder["values"] {
  const changed = { ...values, [spec.name]: byAlias ? undefined : value };
  for (const [entry, alias] of spec.aliases.entries()) changed[alias] = byAlias ? [value].flat()[entry] : undefined;
  return Object.fromEntries(Object.entries(changed).filter(([, kept]) => kept !== undefined));
}

/** One for each entry of the option: as given under any of its names, or else the default. */
export function entriesOf(spec: OptionSpec, values: Holder["values"]): unknown[] {
  // A user's rule may call an option anything, `constructor` included.
  const held = (name = "") => (Object.hasOwn(values, name) ? values[name] : undefined);
  const given = [held(spec.name) ?? []].flat();
  return spec.symbols.map((_, entry) => given[entry] ?? held(spec.aliases[entry]) ?? spec.default[entry]);
}

/** What the option would be when it is first switched on. */
export function exampleOf(spec: OptionSpec): number | number[] | undefined {
  return spec.kind === "integers" ? spec.example : spec.example[0];
}

const same = (value: number) => value;
const threeDigits = (value: number) => Number(value.toPrecision(3));

/** Each scale as a way onto a straight line and a way back to a short number. */
const SCALES: Record<Slider["scale"], [(value: number) => number, (along: number) => number]> = {
  linear: [same, threeDigits],
  whole: [same, Math.round],
  log: [Math.log, (along) => Number(Math.exp(along).toPrecision(2))],
  near_one: [
    (value) => -Math.log(1 - value),
    (along) => Number((1 - Number(Math.exp(-along).toPrecision(2))).toFixed(8)),
  ],
};

function slider(label: string, spec: OptionSpec, value: unknown, set: (value: number) => void): TemplateResult {
  const [onto, back] = SCALES[spec.slider.scale];
  const [from, to] = [onto(spec.slider.from), onto(spec.slider.to)];
  // Whole numbers get a notch each, so that every key press moves them.
  const whole = spec.slider.scale === "whole" || (spec.kind === "integer" && spec.slider.scale === "linear");
  const notches = whole ? Math.max(1, Math.round(to - from)) : NOTCHES;
  const valueAtNotch = (notch: number) => {
    const moved = back(from + ((to - from) * notch) / notches);
    return spec.kind === "integer" ? Math.round(moved) : moved;
  };
  const share = Math.min(1, Math.max(0, (onto(Number(value)) - from) / (to - from) || 0));
  const notch = Math.round(share * notches);
  const moved = (event: Event) => {
    let reached = Number(textOf(event));
    // Rounding gives neighbouring notches one value, which would trap the arrow keys.
    const way = Math.sign(reached - notch);
    while (way && valueAtNotch(reached) === value && reached > 0 && reached < notches) reached += way;
    set(valueAtNotch(reached));
  };
  return html`<input type="range" min="0" max=${notches} aria-label=${t`${label} slider`} aria-valuetext=${String(value)}
    .style=${`--share:${share}`} .value=${live(String(notch))} @input=${moved} />`;
}

const nameOf = (spec: OptionSpec, label = spec.name) =>
  spec.help ? codeTerm(spec.name, say(spec.help), label) : label;

function numberRows(context: Context, spec: OptionSpec, holder: Holder): TemplateResult[] {
  const entries = entriesOf(spec, holder.values);
  const optional = !spec.required && !spec.default.length;
  return entries.map((value, entry) => {
    const tuple = entries.length > 1;
    const alias = usesAliases(spec, holder.values) && spec.aliases[entry];
    const label = alias || (tuple ? `${spec.name}[${entry}]` : spec.name);
    const set = (typed: unknown) => {
      // An emptied box takes its option out of the scene, unless the spelling or another entry would go with it.
      const changed = tuple || alias ? (typed ?? spec.default[entry]) : typed;
      holder.set(spec, tuple ? entries.with(entry, changed) : changed);
    };
    const name = optional
      ? checkbox(label, value !== undefined, (on) => set(on ? exampleOf(spec) : undefined))
      : html`<span>${nameOf(spec, label)}</span>`;
    if (optional && value === undefined) return html`<div class="name">${name}</div>`;
    const invalid = context.isFaulty([...holder.path, label]);
    // A formula in t has no place on a slider, and needs its room.
    const moves = typeof value === "string" && /\b\d*t\b/i.test(value);
    return html`<div class="dial ${label.length > (moves ? 2 : optional ? 7 : 10) ? "long" : ""}"><div class="name">${name}</div>
      ${moves ? nothing : slider(label, spec, value, set)}${numberBox(label, value, invalid, set)}</div>`;
  });
}

function listBox(spec: OptionSpec, holder: Holder): TemplateResult {
  const typed = (event: Event) =>
    holder.set(
      spec,
      textOf(event)
        .split(/[\s,;[\]]+/)
        .filter(Boolean)
        .map(readNumber),
    );
  const text = [holder.values[spec.name] ?? spec.default].flat().join(", ");
  return html`<div class="row"><span class="name">${nameOf(spec)}</span>
    <input type="text" aria-label=${spec.name} .value=${unlessTyping(text)} @input=${typed} /></div>`;
}

function body(context: Context, spec: OptionSpec, holder: Holder): unknown {
  const [value] = entriesOf(spec, holder.values);
  const set = (changed: unknown) => holder.set(spec, changed);
  const chosen = typeof value === "string" ? value : spec.choices[Number(value ?? 0)];
  switch (spec.kind) {
    case "flag":
      return html`<div class="name">${checkbox(spec.name, Boolean(value), set)}</div>`;
    case "choice": {
      const choices = spec.choices.map((choice) => [choice, choice] as const);
      return html`<div class="row"><span class="name">${nameOf(spec)}</span>${menu(spec.name, choices, chosen, set)}</div>`;
    }
    case "text":
      return html`<label class="row"><span class="name">${spec.name}</span>
        <input type="text" .value=${unlessTyping(chosen ?? "")} @change=${(event: Event) => set(textOf(event))} /></label>`;
    case "integers":
      return listBox(spec, holder);
    default:
      return numberRows(context, spec, holder);
  }
}

export function optionControl(context: Context, spec: OptionSpec, holder: Holder, withHelp = true): TemplateResult {
  // A name that is a box's label cannot be a term as well, as a tap on it ticks the box.
  const hasBox = spec.kind === "flag" || !(spec.required || spec.default.length);
  return html`<div class="option" title=${!withHelp && hasBox ? say(spec.help) : nothing}>
    ${body(context, spec, holder)}
    ${[spec.name, ...spec.aliases].map((name) => context.complaint([...holder.path, name]))}
    ${withHelp && spec.help ? html`<p class="help">${say(spec.help)}</p>` : nothing}
  </div>`;
}

export function optionControls(context: Context, specs: OptionSpec[], path: Path): TemplateResult[] {
  const holder = holderAt(context, path);
  return specs.map((spec) => optionControl(context, spec, holder));
}

/** A section that the scene holds only while its box is ticked. */
export function optionalSection(
  context: Context,
  title: string,
  path: Path,
  first: unknown,
  body: () => unknown,
): TemplateResult {
  const present = valueAt(context.draft, path) != null;
  return html`<div class="section">
    ${checkbox(title, present, (on) => switchPart(context, path, [present, on], on ? first : undefined))}
    ${present ? html`<div class="nested">${body()}${context.complaint(path)}</div>` : nothing}
  </div>`;
}
