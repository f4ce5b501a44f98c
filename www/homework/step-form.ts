// The builder's form for one step, in the order in which a student meets its parts.

import { html, type TemplateResult } from "lit-html";
import { live } from "lit-html/directives/live.js";
import { iconButton } from "../controls/widgets.js";
import { t } from "../engine/language.js";
import { challengeForm, claimsForm } from "./challenge-form.js";
import { addButton, type Form, lineBox, part, removeButton, set, textArea } from "./form.js";
import { sceneForm } from "./scene-form.js";
import { valuesForm } from "./values-form.js";

function predictionForm(form: Form): TemplateResult {
  const { predict } = form.step;
  if (!predict)
    return addButton(t`Add a prediction`, () => set(form, ["predict"], { question: "", choices: ["", ""], answer: 0 }));
  const { choices, answer } = predict;
  const remove = (index: number) => {
    const left = {
      ...predict,
      choices: choices.toSpliced(index, 1),
      answer: index === answer ? 0 : answer - Number(index < answer),
    };
    form.change({ ...form.step, predict: left }, true);
  };
  const choice = (_: unknown, index: number) =>
    html`<div class="inputs-row top"><label class="check"><input type="radio" name="answer" aria-label=${t`Choice ${index + 1} is right`} title=${t`The right answer`}
        .checked=${live(index === answer)} @change=${() => set(form, ["predict", "answer"], index)} /></label>
      ${lineBox(form, t`Choice ${index + 1}`, ["predict", "choices", index])}
      ${iconButton("remove", t`Remove choice ${index + 1}`, () => remove(index), choices.length < 3)}</div>`;
  const body = [
    textArea(form, t`Question`, ["predict", "question"], t`What will happen?`),
    choices.map(choice),
    addButton(t`Add a choice`, () => set(form, ["predict", "choices", choices.length], "")),
  ];
  return part(t`Predict`, body, removeButton(form, t`Remove the prediction`, ["predict"]));
}

export function stepForm(form: Form): unknown[] {
  return [
    html`<div class="step-title">${lineBox(form, t`Title of the step`, ["title"])}</div>`,
    textArea(
      form,
      t`Introduction`,
      ["text"],
      t`Say what students are looking at. You can use *emphasis*, lists and $x^2$.`,
    ),
    sceneForm(form),
    predictionForm(form),
    textArea(form, t`Try`, ["try"], t`Say what to change, and what to watch.`),
    valuesForm(form),
    textArea(form, t`Explanation`, ["explain"], t`Leave this empty to show the challenge at once.`),
    claimsForm(form),
    challengeForm(form),
  ];
}
