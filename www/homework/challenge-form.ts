// The parts of the builder that test a step's values: the teacher's own claims, and the students' challenge.

import { html, nothing, type TemplateResult } from "lit-html";
import {
  type Choice,
  checkbox,
  iconButton,
  menu,
  numberBox,
  readNumber,
  textButton,
  textOf,
  unlessTyping,
} from "../controls/widgets.js";
import { say, t } from "../engine/language.js";
import { isRuleControl, RULE_KEYS } from "../engine/lesson/answers.js";
import type { Challenge, Check, Claim, Edits } from "../engine/lesson/format.js";
import { readersRun } from "../engine/lesson/meter.js";
import { edited } from "../engine/lesson/steps.js";
import { type Path, pathOf, valueAt } from "../engine/paths.js";
import { showReading } from "../lessons/values.js";
import { hashOf } from "../state/hash.js";
import type { DraftStep } from "./draft.js";
import { addButton, type Form, lineBox, part, removeButton, set, textArea } from "./form.js";

/** The student's rule under these settings, as a challenge's reference. */
export function ruleIn(step: DraftStep, settings: Edits | undefined): Challenge["reference"] {
  const run = edited(step.scene, settings).runs?.[readersRun(step)] ?? {};
  return Object.fromEntries(Object.entries(run).filter(([key]) => RULE_KEYS.includes(key)));
}

/** Whether the reference is the solution's rule. One that a file brought along is a rule of its own. */
const followsSolution = (step: DraftStep) =>
  hashOf(step.challenge?.reference) === hashOf(ruleIn(step, step.challenge?.solution));

/** The step with another scene, whose options and schedule the solution's rule takes on. */
export function withScene(step: DraftStep, scene: DraftStep["scene"]): DraftStep {
  const [moved, { challenge }] = [{ ...step, scene }, step];
  if (!challenge || !followsSolution(step)) return moved;
  return { ...moved, challenge: { ...challenge, reference: ruleIn(moved, challenge.solution) } };
}

/** Arguments as Python writes them, such as `lr=0.02, betas=(0.9, 0.99), nesterov=True`. */
function argumentsIn(text: string): Record<string, unknown> {
  const one = (word: string) =>
    /^(true|false)$/i.test(word) ? /^t/i.test(word) : (readNumber(word.replace(/^(["'])(.*)\1$/, "$2")) ?? "");
  const pairs = text.split(/[,;\s]+(?=[a-z_]\w*\s*=)/i).flatMap((pair) => {
    const [name = "", value = ""] = pair
      .replace(/[,;\s]+$/, "")
      .split("=")
      .map((side) => side.trim());
    const entries = /^[([](.*)[)\]]$/.exec(value)?.[1]?.split(",");
    return name ? [[name, entries ? entries.map((entry) => one(entry.trim())) : one(value)]] : [];
  });
  return Object.fromEntries(pairs);
}

const argumentText = ([name, value]: [string, unknown]) =>
  `${name}=${Array.isArray(value) ? `(${value.join(", ")})` : value}`;

/** Which value, and what it must be. */
function condition(form: Form, claim: Claim, path: Path): unknown[] {
  const { near, within, above, below, ...rest } = claim;
  const level = below ?? above ?? near ?? 0;
  const ways = {
    below: [t`is under`, { below: level }],
    above: [t`is over`, { above: level }],
    between: [t`is between`, { above: 0, below: level }],
    near: [t`is near`, { near: level, within: 0.01 }],
  } as const;
  const way = "near" in claim ? "near" : "above" in claim ? ("below" in claim ? "between" : "above") : "below";
  const box = (key: "near" | "within" | "above" | "below", label: string) =>
    key in claim
      ? numberBox(label, claim[key], typeof claim[key] !== "number", (typed) => set(form, [...path, key], typed ?? ""))
      : nothing;
  const names = Object.keys(form.step.values ?? {}).map((name) => [name, name] as const);
  const choices = Object.entries(ways).map(([key, [text]]) => [key, text] as Choice<keyof typeof ways>);
  return [
    menu(t`Value`, names, claim.value, (name) => set(form, [...path, "value"], name)),
    menu(t`Condition`, choices, way, (chosen) => set(form, path, { ...rest, ...ways[chosen][1] })),
    box("above", t`Lower bound`),
    box("below", t`Upper bound`),
    box("near", t`Target`),
    way === "near" ? "±" : nothing,
    box("within", t`Tolerance`),
  ];
}

/** Another surface, seed or options for one check. */
function circumstances(form: Form, check: Check, path: Path): TemplateResult {
  const [{ step, context }, edits] = [form, check.set ?? {}];
  const options = `runs[${readersRun(step)}].options`;
  const change = (changed: Edits) => {
    const entries = Object.entries({ ...edits, ...changed }).filter(([, value]) => value !== undefined);
    set(form, [...path, "set"], entries.length ? Object.fromEntries(entries) : undefined);
  };
  const surfaces: Choice<unknown>[] = [
    [undefined, t`the same surface`],
    ...context.catalog.surfaces.map(({ name, label }) => [name, say(label)] as const),
  ];
  const noise = valueAt(step.scene.problem, ["noise"]);
  const moveTo = (name: unknown) => change({ problem: name && { kind: "surface", name, noise } });
  const optionsText = Object.entries(edits[options] ?? {}).map(argumentText);
  const typed = (event: Event) => {
    const given = argumentsIn(textOf(event));
    change({ [options]: Object.keys(given).length ? given : undefined });
  };
  const others = Object.keys(edits).filter(
    (key) => key !== "seed" && key !== options && !(key === "problem" && valueAt(edits, ["problem", "name"])),
  );
  return html`<details ?open=${Boolean(check.set)}><summary>${t`Run it with other settings`}</summary><div class="inputs-row">
    ${step.scene.problem.kind === "surface" ? menu(t`Surface`, surfaces, valueAt(edits, ["problem", "name"]), moveTo) : nothing}
    <label class="inputs-row"><span class="help">${t`seed`}</span>${numberBox(t`seed`, edits.seed, false, (seed) => change({ seed }))}</label>
    ${step.controls?.some(isRuleControl) ? html`<input type="text" aria-label=${t`The rule's arguments`} placeholder="lr=0.02, momentum=0.5" spellcheck="false" .value=${unlessTyping(optionsText.join(", "))} @change=${typed} />` : nothing}
    ${others.length ? html`<p class="help">${t`It also sets ${others.join(", ")}.`}</p>` : nothing}</div></details>`;
}

function checkCard(form: Form, check: Check, index: number): TemplateResult {
  const path = ["challenge", "checks", index];
  const { met, value, lacks } = form.outcome?.results[index] ?? {};
  return html`<div class="card" role="group" aria-label=${t`Check ${index + 1}`}>
    <div class="inputs-row top">${lineBox(form, t`What this checks`, [...path, "label"])}
      <b class="live">${lacks ? t`needs the argument ${lacks}` : showReading(form.step, form.scene, check.value, value)}</b><span class=${met ? "good" : "help"}>${met ? "✓" : "✗"}</span>
      ${removeButton(form, t`Remove this check`, path)}</div>
    <div class="inputs-row">${condition(form, check, path)}${checkbox(t`Hidden from students`, Boolean(check.hidden), (on) => set(form, [...path, "hidden"], on || undefined))}</div>
    ${form.step.scene.runs?.length ? circumstances(form, check, path) : nothing}</div>`;
}

function solutionCard(form: Form, challenge: Challenge): TemplateResult {
  const { step, tried } = form;
  const settings = Object.entries(challenge.solution ?? {});
  const take = () => {
    const isSettable = ([path]: [string, unknown]) =>
      step.controls?.includes(path) || /^runs\[\d+\]\.options$/.test(path);
    const solution = Object.fromEntries(Object.entries(tried).filter(isSettable));
    const reference = !settings.length || followsSolution(step) ? ruleIn(step, solution) : challenge.reference;
    form.change({ ...step, challenge: { ...challenge, solution, reference } }, settings.length > 0);
  };
  const shown = ([path, value]: [string, unknown]) =>
    isRuleControl(path)
      ? t`your rule`
      : `${pathOf(path).findLast((key) => typeof key === "string")} = ${JSON.stringify(value)}`;
  return html`<div class="card" role="group" aria-label=${t`Solution`}>
    <p>${settings.length ? t`Solution: ${settings.map(shown).join(", ")}` : t`Solve it yourself with the experiment's controls. Students never get your solution.`}</p>
    <div class="inputs-row">${textButton(t`Use the current settings as the solution`, take, !Object.keys(tried).length)}
      ${settings.length ? textButton(t`Show the solution`, () => form.tryOut(challenge.solution ?? {})) : nothing}</div></div>`;
}

/** A first guess at a check, on the value that was added last. */
function newClaim({ values = {} }: DraftStep): Claim | undefined {
  const [value, reading] = Object.entries(values).at(-1) ?? [];
  return value === undefined ? undefined : { value, below: reading?.versus === "reference" ? 1e-4 : 0.1 };
}

export function challengeForm(form: Form): TemplateResult {
  const { step } = form;
  const [{ challenge }, claim] = [step, newClaim(step)];
  const check = claim ? [{ label: "", ...claim }] : [];
  if (!challenge)
    return addButton(t`Add a challenge`, () => set(form, ["challenge"], { goal: "", checks: check, solution: {} }));
  const remove = () => {
    const alone = Object.entries(step.values ?? {}).map(([name, it]) => [
      name,
      it.versus === "reference" ? { ...it, versus: undefined } : it,
    ]);
    form.change({ ...step, challenge: undefined, values: Object.fromEntries(alone) }, true);
  };
  const body = [
    textArea(form, t`Goal`, ["challenge", "goal"], t`What must students achieve?`),
    textArea(form, t`Hint`, ["challenge", "hint"]),
    challenge.checks.map((each, index) => checkCard(form, each, index)),
    addButton(t`Add a check`, () => set(form, ["challenge", "checks"], [...challenge.checks, ...check]), !claim),
    solutionCard(form, challenge),
  ];
  return part(t`Challenge`, body, iconButton("remove", t`Remove the challenge`, remove));
}

export function claimsForm(form: Form): TemplateResult {
  const [{ checks = [] }, claim] = [form.step, newClaim(form.step)];
  const add = addButton(t`Add a claim`, () => set(form, ["checks"], [...checks, claim]), !claim);
  if (!checks.length) return add;
  const card = (each: Claim, index: number) =>
    html`<div class="card" role="group" aria-label=${t`Claim ${index + 1}`}>
      <div class="inputs-row top">${condition(form, each, ["checks", index])}${removeButton(form, t`Remove this claim`, ["checks", index])}</div>
      ${each.set ? html`<p class="help">${t`It also sets ${Object.keys(each.set).join(", ")}.`}</p>` : nothing}</div>`;
  const help = html`<p class="help">${t`What your texts say of the starting settings. Only you see these, and are told if one stops being true.`}</p>`;
  return part(t`Claims`, [help, checks.map(card), add]);
}
