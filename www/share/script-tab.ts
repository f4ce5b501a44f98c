// The scene as a PyTorch or MindSpore script.

import { html, nothing, type TemplateResult } from "lit-html";
import { labelOf } from "../controls/run-edits.js";
import { numberBox, segmented } from "../controls/widgets.js";
import { toFault } from "../engine/errors.js";
import { t } from "../engine/language.js";
import type { DeviceSettings, Dialect, Scene, ScriptRequest } from "../engine/types.js";
import type { Session } from "../state/session.js";
import { type Dialog, messageOf } from "./dialog.js";
import { download } from "./files.js";

const FRAMEWORKS = [
  ["torch", "PyTorch"],
  ["mindspore", "MindSpore"],
] as const;
/** The data at a script's end can run to megabytes. */
const MOST_SHOWN = 20_000;

/** A script that is refused for its low precision is offered without it. */
const LOW_PRECISION =
  /(dtype|loss_scaling|loss_scale|loss_scale_window|master_weights|stochastic_rounding|matmul_format)$/;

function inF32<Part extends { device?: DeviceSettings }>(part: Part): Part {
  const kept = Object.entries(part.device ?? {}).filter(([key]) => !LOW_PRECISION.test(key));
  return part.device ? { ...part, device: Object.fromEntries(kept) } : part;
}

export function scriptTab(dialog: Dialog, shown: Scene, session: Session): () => TemplateResult {
  // The script prints each run's name as the page has it.
  const scene = { ...shown, runs: shown.runs?.map((run) => ({ ...run, label: labelOf(run).slice(0, 200) })) };
  let framework: Dialect = scene.runs?.some((run) => run.dialect === "mindspore") ? "mindspore" : "torch";
  let written: Scene = scene;
  let steps: unknown = session.lastStep;
  let asked: Promise<string> | undefined;
  /** It stays until the next is written, since a button that goes when the Steps box is left would lose its click. */
  let result: string | Error | undefined;
  const ask = async () => {
    const request = session.connection.call("exportScript", written, { framework, steps } as ScriptRequest);
    asked = request;
    const answer = await request.catch((error: unknown) => error as Error);
    if (asked !== request) return;
    result = answer;
    dialog.redraw();
  };
  const change = (edit: () => unknown) => {
    edit();
    asked = undefined;
    dialog.redraw();
  };
  const outcome = (script: string | Error | undefined) => {
    if (script === undefined) return html`<pre class="help">${t`Writing the script…`}</pre>`;
    if (typeof script !== "string") {
      const { path } = toFault(script);
      const widen = () => change(() => (written = { ...inF32(scene), runs: scene.runs?.map(inF32) }));
      return html`<p class="complaint" role="alert">${messageOf(script)}</p>
        ${/(dtype|loss_scaling|matmul_format)$/.test(path) ? html`<div class="actions">${dialog.button(t`Write it in f32`, widen)}</div>` : nothing}`;
    }
    const latest = () => asked ?? script;
    const save = async () =>
      download(`optiscope_${framework}.py`, new Blob([await latest()], { type: "text/x-python" }));
    return html`<pre tabindex="0" role="region" aria-label=${t`Script`}>${script.slice(0, MOST_SHOWN)}${script.length > MOST_SHOWN ? "\n…" : nothing}</pre>
      <div class="actions">${dialog.button(t`Save script`, save)}${dialog.copyButton(t`Copy script`, latest())}</div>`;
  };
  return () => {
    if (!asked) ask();
    return html`<p class="help">${t`A script that repeats these runs, from the same start and on the same batches.`}</p>
      <div class="choices">
        ${segmented(t`Framework`, FRAMEWORKS, framework, (chosen) => change(() => (framework = chosen)))}
        <label>${t`Steps`} ${numberBox(t`Steps in the script`, steps, false, (typed) => change(() => (steps = typed)))}</label>
      </div>
      ${written === scene ? nothing : html`<p class="help">${t`This script is in f32, with no loss scaling, so its numbers differ from those on screen.`}</p>`}
      ${(scene.seeds ?? 1) > 1 ? html`<p class="help">${t`The script repeats the first seed only.`}</p>` : nothing}
      ${outcome(result)}`;
  };
}
