// The part of the builder that says what students see of a step's scene, and what they may change.

import { html, nothing, type TemplateResult } from "lit-html";
import { labelOf } from "../controls/run-edits.js";
import { type Choice, checkbox, iconButton, menu, textButton } from "../controls/widgets.js";
import { optionsAt } from "../embed/options.js";
import { t } from "../engine/language.js";
import { Freedom, isRuleControl, RULE_KEYS } from "../engine/lesson/answers.js";
import { edited } from "../engine/lesson/steps.js";
import { PANELS_OF } from "../engine/panel-names.js";
import { type Path, pathOf, pathText, valueAt } from "../engine/paths.js";
import type { Scene } from "../engine/types.js";
import { panelsOfStep } from "../lessons/guide.js";
import { withScene } from "./challenge-form.js";
import type { DraftStep } from "./draft.js";
import { type Form, part, set } from "./form.js";

/** The step with these controls, and without the ranges and the parts of its solution that they no longer reach. */
export function withControls(step: DraftStep, controls: readonly string[]): DraftStep {
  const freedom = new Freedom(step.scene, controls);
  const ranges = Object.fromEntries(Object.entries(step.ranges ?? {}).filter(([path]) => controls.includes(path)));
  const challenge = step.challenge && { ...step.challenge, solution: freedom.changesIn(step.challenge.solution ?? {}) };
  return { ...step, controls, ranges, challenge };
}

export const runNames = ({ runs = [] }: Scene): string[] =>
  runs.map((run, index) => (runs.length > 1 ? `${index + 1} · ${labelOf(run)}` : labelOf(run)));

/** Everything that can be a control, under the name of its run or of the problem. */
function candidates({ context, step: { scene } }: Form): Choice<string>[] {
  const options = (holder: Path, heading: string) =>
    optionsAt(context, holder).flatMap(({ name, aliases }) => {
      const spelled = aliases.some((alias) => valueAt(scene, [...holder, alias]) !== undefined) ? aliases : [name];
      return spelled.map((key): Choice<string> => [pathText([...holder, key]), key, heading]);
    });
  const ofRuns = runNames(scene).flatMap((name, run): Choice<string>[] => [
    ...options(["runs", run, "options"], name),
    [`runs[${run}].optimizer`, t`the choice of optimizer`, name],
    [`runs[${run}].source`, t`the rule, which students write`, name],
  ]);
  const holders = ["problem", "problem.options", "problem.model", "problem.noise"].map(pathOf);
  const ofProblem = holders.flatMap((holder) =>
    valueAt(scene, holder.slice(0, 2)) || holder[1] === "options" ? options(holder, t`Problem`) : [],
  );
  const start: Choice<string>[] = scene.problem.kind === "surface" ? [["problem.start", t`start`, t`Problem`]] : [];
  return [...ofRuns, ...ofProblem, ...start];
}

/** Students who write a rule begin from the run's own text, or from plain descent. A built-in rule's name would show its text. */
function asExercise(scene: Scene, index: number): Scene {
  const { optimizer: _name, dialect: _dialect, ...run } = scene.runs?.[index] ?? {};
  if (run.source) return edited(scene, { [`runs[${index}]`]: run });
  const lr = typeof run.options?.lr === "number" ? run.options.lr : 0.1;
  const kept = Object.fromEntries(Object.entries(run).filter(([key]) => !RULE_KEYS.includes(key)));
  return edited(scene, {
    [`runs[${index}]`]: { ...kept, source: `def step(p, g, s, t, lr=${lr}):\n    return p - lr * g\n` },
  });
}

function controls(form: Form): TemplateResult {
  const { step, tried } = form;
  const [chosen, all] = [step.controls ?? [], candidates(form)];
  const add = (path: string) => {
    if (!isRuleControl(path)) return set(form, ["controls"], [...chosen, path]);
    // The editor has a slider for each of the rule's arguments.
    const others = chosen.filter((other) => !other.startsWith(path.replace("source", "")));
    form.change(
      withControls({ ...step, scene: asExercise(step.scene, Number(pathOf(path)[1])) }, [...others, path]),
      true,
    );
    form.tryOut({});
  };
  const remove = (path: string) => {
    form.change(
      withControls(
        step,
        chosen.filter((other) => other !== path),
      ),
      true,
    );
    form.tryOut(tried);
  };
  const chip = (path: string) => {
    const [, name = path, owner] = all.find(([candidate]) => candidate === path) ?? [];
    const text = owner && (step.scene.runs?.length ?? 0) > 1 ? `${owner}: ${name}` : name;
    return html`<span class="control-chip">${text}${iconButton("remove", t`Remove ${text}`, () => remove(path))}</span>`;
  };
  const left: Choice<string>[] = [["", t`Add a control…`], ...all.filter(([path]) => !chosen.includes(path))];
  return html`<div class="inputs-row"><span class="row-name">${t`Students set`}</span>${chosen.map(chip)}${menu(t`Add a control`, left, "", (path) => path && add(path))}</div>`;
}

function panels(form: Form): TemplateResult {
  const { scene } = form.step;
  const shown = panelsOfStep(form.step, scene);
  const hasExperts = scene.problem.kind === "routing" || valueAt(scene, ["problem", "model", "kind"]) === "moe";
  const suits = (name: string) =>
    shown.includes(name) ||
    !["controls", "device", "rotary", ...(scene.sweep ? [] : ["sweep"]), ...(hasExperts ? [] : ["routing"])].includes(
      name,
    );
  const toggle = (name: string) => (on: boolean) => {
    const next = on ? [...shown, name] : shown.filter((other) => other !== name);
    // With no panels named, an element shows them all.
    set(form, ["panels"], (next.length ? next : shown).join(" "));
    form.context.look();
  };
  const box = (name: string) => checkbox(name, shown.includes(name), toggle(name));
  return html`<div class="inputs-row panel-boxes"><span class="row-name">${t`Students see`}</span>${PANELS_OF[scene.problem.kind].filter(suits).map(box)}</div>`;
}

export function sceneForm(form: Form): TemplateResult {
  const { step, tried } = form;
  const startHere = () => {
    form.change(withScene(step, edited(step.scene, tried)), true);
    form.tryOut({});
  };
  const moved = html`<div class="inputs-row">${textButton(t`Start students from these settings`, startHere)}${textButton(t`Go back to their start`, () => form.tryOut({}))}</div>`;
  return part(
    t`Experiment`,
    [panels(form), controls(form), Object.keys(tried).length ? moved : nothing],
    textButton(t`Edit the scene`, form.editScene),
  );
}
