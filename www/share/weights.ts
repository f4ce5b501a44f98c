// Saving one of a network's runs: its weights, its config.json, or all that it needs to carry on.

import { html, nothing, type TemplateResult } from "lit-html";
import { menu } from "../controls/widgets.js";
import { showCount } from "../display/format.js";
import { t } from "../engine/language.js";
import { valueAt } from "../engine/paths.js";
import type { Scene } from "../engine/types.js";
import type { Context, Markup } from "../state/context.js";
import type { Dialog } from "./dialog.js";
import { download, fileNameOf } from "./files.js";

export function runFiles({ session, player, inspected }: Context, dialog: Dialog, scene: Scene): () => Markup {
  let run = inspected ?? 0;
  const choose = (chosen: string) => {
    run = Number(chosen);
    dialog.redraw();
  };
  const button = (text: string, method: "saveRun" | "saveWeights" | "saveConfig", name: string): TemplateResult =>
    dialog.button(text, async () => {
      const contents = await session.connection.call(method, await session.position(), run);
      download(name, new Blob([contents as BlobPart]));
    });
  return () => {
    const labels = session.frame?.runs.map(({ label }) => label) ?? [];
    if (scene.problem.kind !== "network" || !labels.length) return nothing;
    // The files are of the step that the heading names.
    player.pause();
    const { model } = scene.problem;
    const choices = labels.map((label, index) => [String(index), label] as const);
    return html`<h3>${t`One run, at step ${showCount(session.target)}`}</h3>
      <div class="actions">
        ${labels.length > 1 ? menu(t`Run to save`, choices, String(run), choose) : nothing}
        ${button(t`Save run`, "saveRun", fileNameOf(`${labels[run]?.slice(0, 40)} step ${session.target}`, "safetensors"))}
        ${button(t`Save weights`, "saveWeights", "model.safetensors")}
        ${model.kind === "transformer" ? button(t`Save config.json`, "saveConfig", "config.json") : nothing}
      </div>
      <p class="help">${t`A saved run holds the optimizer's state too, and carries on exactly from its step when you open it.`}
        ${model.kind === "transformer" ? t`The weights and config.json, in one folder, load in Hugging Face's transformers.` : nothing}
        ${(valueAt(scene.runs?.[run], ["problem", "model", "balance"]) ?? model.balance) === "bias" ? t`The weights alone leave out the routers' balancing bias.` : nothing}</p>`;
  };
}
