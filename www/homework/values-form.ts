// The part of the builder that names the numbers which a step reads off its experiment.

import { html, nothing, type TemplateResult } from "lit-html";
import { type Choice, iconButton, menu, numberBox, textOf, unlessTyping } from "../controls/widgets.js";
import { t } from "../engine/language.js";
import type { Claim, StepValue } from "../engine/lesson/format.js";
import { withShown, withTexts } from "../engine/lesson/texts.js";
import { pathOf, valueAt } from "../engine/paths.js";
import { showReading } from "../lessons/values.js";
import { ruleIn } from "./challenge-form.js";
import type { DraftStep } from "./draft.js";
import { addButton, type Form, part, set } from "./form.js";
import { runNames } from "./scene-form.js";

function readable({ scene, controls = [] }: DraftStep): Choice<string>[] {
  const loss: Choice<string> = ["loss", t`the loss`];
  const ofRun: Choice<string>[] = [
    ["grad_norm", t`the gradient's norm`],
    ["sharpness", t`the sharpness`],
    ["diverged", t`diverged (1) or not (0)`],
  ];
  const byKind: Record<string, Choice<string>[]> = {
    surface: [
      loss,
      ["params.xy", t`the position, as a distance`],
      ["params.xy[0]", "x"],
      ["params.xy[1]", "y"],
      ...ofRun,
    ],
    network: [loss, ["metrics.test_loss", t`the test loss`], ["metrics.test_accuracy", t`the test accuracy`], ...ofRun],
    routing: [
      ["metrics.dropped", t`the dropped rows`],
      ["metrics.padding", t`the padding`],
      ["metrics.max_load", t`the largest load`],
    ],
  };
  const settings = controls.filter((path) => typeof valueAt(scene, pathOf(path)) === "number");
  return [
    ...(byKind[scene.problem.kind] ?? []),
    ...settings.map((path): Choice<string> => [`scene.${path}`, path, t`A setting`]),
  ];
}

/** The step with a value renamed everywhere, or with no `to` removed, along with the checks on it. */
function renamed(step: DraftStep, from: string, to?: string): DraftStep {
  const name = <Given>(given: Given) => (given === from ? to : given);
  const checks = <Kind extends Claim>(claims: readonly Kind[] = []) =>
    claims.flatMap((claim) => (name(claim.value) ? { ...claim, value: name(claim.value) as string } : []));
  const values = Object.entries(step.values ?? {}).flatMap(([own, value]) =>
    name(own) ? [[name(own), { ...value, minus: name(value.minus), per: name(value.per) }]] : [],
  );
  const inText = (text: string) =>
    withShown(text, (shown, written) => (shown === from && to ? written.replace(from, to) : written));
  const reworded = withTexts(step, inText) as DraftStep;
  const challenge = reworded.challenge && { ...reworded.challenge, checks: checks(reworded.challenge.checks) };
  return { ...reworded, values: Object.fromEntries(values), checks: checks(step.checks), challenge };
}

function when(value: StepValue, change: (value: StepValue) => void): unknown[] {
  const { at, take, over, settles_below, ...rest } = value;
  const ways: [...Choice<string>, Partial<StepValue>][] = [
    ["last", t`at the last step`, undefined, {}],
    ["at", t`at step`, undefined, { at: 1 }],
    ["mean", t`on average`, undefined, { over, take: "mean" }],
    ["min", t`at its lowest`, undefined, { over, take: "min" }],
    ["max", t`at its highest`, undefined, { over, take: "max" }],
    ["settles_below", t`steps until it stays under`, undefined, { over, settles_below: 0.01 }],
  ];
  const way = "at" in value ? "at" : "settles_below" in value ? "settles_below" : (take ?? (over ? "mean" : "last"));
  const choose = (chosen: string) => change({ ...rest, ...ways.find(([key]) => key === chosen)?.[3] });
  const box = numberBox(t`Step or level`, at ?? settles_below, false, (typed) =>
    change({ ...value, [way]: typed ?? "" }),
  );
  return [
    menu(
      t`When`,
      ways.map(([key, text]) => [key, text]),
      way,
      choose,
    ),
    way === "at" || way === "settles_below" ? box : nothing,
  ];
}

function valueRow(form: Form, name: string, value: StepValue): TemplateResult {
  const { step } = form;
  const change = (next: StepValue) => set(form, ["values", name], next);
  const rename = (event: Event) => {
    const typed = textOf(event)
      .trim()
      .replace(/\W+/g, "_")
      .replace(/^(?=\d)/, "_");
    const isFree = /[a-z]/i.test(typed) && !(typed in (step.values ?? {}));
    (event.target as HTMLInputElement).value = isFree ? typed : name;
    if (isFree) form.change(renamed(step, name, typed));
  };
  const reads = readable(step);
  if (!reads.some(([read]) => read === value.read)) reads.push([value.read, value.read]);
  const runs = runNames(step.scene);
  const others: Choice<StepValue["versus"]>[] = [
    [undefined, t`by itself`],
    ...runs.flatMap((run, index): Choice<number>[] =>
      index === (value.run ?? 0) ? [] : [[index, t`compared with ${run}`]],
    ),
    ...(step.challenge ? [["reference", t`compared with the solution`] as const] : []),
  ];
  const compare = (versus: StepValue["versus"]) => {
    const challenge = step.challenge && {
      ...step.challenge,
      reference: step.challenge.reference ?? ruleIn(step, step.challenge.solution),
    };
    form.change({
      ...step,
      challenge,
      values: { ...step.values, [name]: { ...value, versus, from: undefined, change: undefined } },
    });
  };
  const isOfRun = runs.length > 0 && !value.read.startsWith("scene.");
  return html`<div class="card" role="group" aria-label=${t`Value ${name}`}>
    <div class="inputs-row top"><input type="text" class="value-name" aria-label=${t`Name`} spellcheck="false" .value=${unlessTyping(name)} @change=${rename} />
      <span>=</span><b class="live">${showReading(step, form.scene, name, form.outcome?.values.get(name))}</b>
      ${iconButton("remove", t`Remove ${name}`, () => form.change(renamed(step, name), true))}</div>
    <div class="inputs-row">${menu(t`What to read`, reads, value.read, (read) => change({ ...value, read }))}
      ${
        isOfRun && runs.length > 1
          ? menu(
              t`Run`,
              runs.map((run, index) => [index, run]),
              value.run ?? 0,
              (run) => change({ ...value, run }),
            )
          : nothing
      }
      ${isOfRun ? when(value, change) : nothing}
      ${isOfRun && others.length > 1 ? menu(t`Comparison`, others, value.versus, compare) : nothing}</div></div>`;
}

export function valuesForm(form: Form): TemplateResult {
  const values = form.step.values ?? {};
  const add = () => {
    let number = Object.keys(values).length + 1;
    while (`value${number}` in values) number++;
    set(form, ["values", `value${number}`], { read: readable(form.step)[0]?.[0] });
  };
  const [example = "loss"] = Object.keys(values);
  return part(t`Values`, [
    html`<p class="help">${t`Numbers read from each student's own experiment. Checks test them, and ${`{${example}}`} in a text shows one.`}</p>`,
    Object.entries(values).map(([name, value]) => valueRow(form, name, value)),
    addButton(t`Add a value`, add),
  ]);
}
