// The control for any one path in a scene.

import { html } from "lit-html";
import { entriesOf, type Holder, holderAt, optionControl, withOption } from "../controls/option.js";
import { surfaceChoices } from "../controls/problem.js";
import { optimizerMenu } from "../controls/run-editor.js";
import { builtInOf, inDialect, variantOf } from "../controls/run-edits.js";
import { checkbox, menu, numberBox, textOf, unlessTyping } from "../controls/widgets.js";
import { say, t } from "../engine/language.js";
import { type Path, pathText } from "../engine/paths.js";
import type { Run } from "../engine/types.js";
import type { OptionSpec } from "../generated/optiscope.js";
import { setData } from "../network/edits.js";
import type { Context } from "../state/context.js";
import { panelsOf } from "../views/panels.js";
import { optionsAt, shapeOf } from "./options.js";

export interface Knob {
  path: Path;
  control: unknown;
}

/** A longer list is data, which no strip could hold. */
const LONGEST_TEXT = 2000;

/** Keys that say what the rest mean. */
const FIXED = ["version", "problem.kind", "runs[].source", "runs[].groups[].source"];

const isObject = (value: unknown): value is Record<string | number, unknown> => typeof value === "object" && !!value;

/** What the scene holds at `path`. An author's path may name anything, `constructor` included. */
export function heldAt(root: unknown, path: Path): unknown {
  return path.reduce((value, key) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined), root);
}

function row(context: Context, path: Path, name: string, ...inputs: unknown[]): unknown {
  return html`<div class="row"><span class="name">${name}</span>${inputs}</div>${context.complaint(path)}`;
}

/** One entry of a pair, such as `betas[0]`, or an alias, such as `beta1` or `learning_rate`. */
function entryControl(context: Context, spec: OptionSpec, path: Path, entry: number, alias?: string): unknown {
  const { values } = holderAt(context, path);
  const entries = entriesOf(spec, values);
  const held = spec.aliases.some((each) => Object.hasOwn(values, each));
  const name = alias ?? (held ? String(spec.aliases[entry]) : `${spec.name}[${entry}]`);
  const alone = { ...spec, name, symbols: [""], aliases: [], default: spec.default.slice(entry, entry + 1) };
  const set: Holder["set"] = (_, value) => {
    const changed = entries.with(entry, value ?? spec.default[entry]);
    const byAlias = held || alias !== undefined;
    const whole = changed.length > 1 ? changed : changed[0];
    context.edit(path, withOption(holderAt(context, path).values, spec, whole, byAlias));
  };
  return optionControl(context, alone, { path, values: { [name]: entries[entry] }, set }, false);
}

function narrowed(spec: OptionSpec, [least, most]: readonly [number, number] = [-Infinity, Infinity]): OptionSpec {
  const [from, to] = [Math.max(spec.slider.from, least), Math.min(spec.slider.to, most)];
  return from < to ? { ...spec, slider: { ...spec.slider, from, to } } : spec;
}

function catalogControl(context: Context, path: Path): unknown {
  const last = path.at(-1);
  const entry = typeof last === "number" ? last : undefined;
  const holder = path.slice(0, entry === undefined ? -1 : -2);
  const name = String(path[holder.length]);
  const found = optionsAt(context, holder).find((spec) => spec.name === name || spec.aliases.includes(name));
  if (!found) return undefined;
  const spec = narrowed(found, context.view.offered && context.view.ranges?.[pathText(path)]);
  if (name !== spec.name)
    return entry === undefined ? entryControl(context, spec, holder, spec.aliases.indexOf(name), name) : undefined;
  const own = holderAt(context, holder);
  const inherited = shapeOf(holder) === "runs[].device" ? context.draft.device : {};
  if (entry === undefined)
    return optionControl(context, spec, { ...own, values: { ...inherited, ...own.values } }, false);
  const { length } = spec.symbols;
  return length > 1 && entry < length ? entryControl(context, spec, holder, entry) : undefined;
}

/** Keys that have a default outside the catalog's tables, or that other keys must follow. */
function specialControls(context: Context, path: Path): Record<string, () => unknown> {
  const { catalog, draft, frame, session } = context;
  const { problem } = draft;
  const count = (value: number) => () => plainControl(context, path, heldAt(draft, path) ?? value);
  const controls: Record<string, () => unknown> = { seed: count(0), steps: count(session.lastStep) };
  if (problem.kind === "surface") {
    const start: readonly unknown[] = problem.start ?? frame.landscape?.start ?? [];
    const box = (axis: number) =>
      numberBox(t`start ${"xy"[axis]}`, start[axis], context.isFaulty(["problem", "start", axis]), (value) =>
        context.edit(["problem", "start"], start.with(axis, value ?? "")),
      );
    const axis = Number(path[2]);
    controls["problem.name"] = () => row(context, path, t`surface`, surfaceChoices(context, problem).chooser);
    controls["problem.formula"] = () => surfaceChoices(context, problem).formula();
    controls["problem.start"] = () => row(context, path, t`start`, box(0), box(1));
    controls["problem.start[]"] = () => (axis < 2 ? row(context, path, t`start ${"xy"[axis]}`, box(axis)) : undefined);
  }
  if (problem.kind === "network" && "name" in problem.data) {
    const sets = catalog.datasets.map((set) => [set, say(set.label)] as const);
    const chosen = catalog.datasets.find((set) => set.name === heldAt(draft, path));
    const pick = (set: typeof chosen) => set && setData(context, { name: set.name }, Boolean(set.image));
    controls["problem.data.name"] = () => row(context, path, t`data`, menu(t`Data`, sets, chosen, pick));
  }
  const run = path[0] === "runs" ? (heldAt(draft, path.slice(0, 2)) as Run | undefined) : undefined;
  if (run) {
    const replace = (next: Run) => context.edit(path.slice(0, 2), next);
    const variants = builtInOf(catalog, run)?.dialects ?? [variantOf(catalog, run) ?? []].flat();
    const dialects = variants.map(({ dialect }) => [dialect, dialect] as const);
    const speak = (dialect: Run["dialect"]) => dialect && replace(inDialect(catalog, run, dialect));
    controls["runs[].optimizer"] = () => row(context, path, t`optimizer`, optimizerMenu(context, run, Number(path[1])));
    controls["runs[].dialect"] = () =>
      row(context, path, t`dialect`, menu(t`Dialect`, dialects, variantOf(catalog, run)?.dialect, speak));
  }
  return controls;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** For a value that the scene holds and the catalog does not describe. The engine judges what is typed. */
function plainControl(context: Context, path: Path, value: unknown): unknown {
  const name = pathText(path.slice(path.findLastIndex((key) => typeof key === "string")));
  // Never removed, or its control would go with it.
  const set = (changed: unknown) => context.edit(path, changed ?? "");
  if (typeof value === "boolean") return html`<div class="name">${checkbox(name, value, set)}</div>`;
  const accepted = heldAt(context.shown, path) ?? value;
  if (typeof accepted === "number")
    return row(context, path, name, numberBox(name, value, context.isFaulty(path), set));
  const text = typeof value === "string" ? value : JSON.stringify(value);
  if (text.length > LONGEST_TEXT) return html`<p class="complaint">${t`${name} is too long to edit here.`}</p>`;
  const typed = (event: Event) => set(typeof accepted === "string" ? textOf(event) : parsed(textOf(event)));
  const box = html`<input type="text" spellcheck="false" aria-label=${name} aria-invalid=${context.isFaulty(path)}
    .value=${unlessTyping(text)} @change=${typed} />`;
  return row(context, path, name, box);
}

/** The keys that can follow `path`. */
export function keysUnder(context: Context, path: Path): (string | number)[] {
  const held = heldAt(context.draft, path);
  if (Array.isArray(held) && isObject(held[0]) && !Array.isArray(held[0])) return [...held.keys()];
  const specs = optionsAt(context, path);
  const given = isObject(held) && !Array.isArray(held) && !ArrayBuffer.isView(held) ? Object.keys(held) : [];
  const others = given.filter((key) => !specs.some(({ aliases }) => aliases.includes(key)));
  const keys = new Set([...specs.map(({ name }) => name), ...others]);
  return [...keys].filter((key) => !FIXED.includes(shapeOf([...path, key])));
}

/** One knob for a value, one for each member of an object, and none if the scene can hold nothing at `path`. */
export function knobsAt(context: Context, path: Path): Knob[] {
  if (FIXED.includes(shapeOf(path))) return [];
  const special = heldAt(specialControls(context, path), [shapeOf(path)]) as (() => unknown) | undefined;
  const own = panelsOf(context.draft.problem.kind)?.loaded?.knob?.(context, path);
  const control = own ?? special?.() ?? catalogControl(context, path);
  if (control !== undefined) return [{ path, control }];
  const keys = keysUnder(context, path);
  if (keys.length) return keys.flatMap((key) => knobsAt(context, [...path, key]));
  const value = heldAt(context.draft, path);
  return value == null ? [] : [{ path, control: plainControl(context, path, value) }];
}
