// Share: the scene as a link, an embed, a file or Python.

import { html, type TemplateResult } from "lit-html";
import { encode } from "uqr";
import { ruleEditor } from "../controls/editor-entry.js";
import { filePicker } from "../controls/file-picker.js";
import { ratePaths } from "../controls/run-edits.js";
import { segmented } from "../controls/widgets.js";
import { showCount } from "../display/format.js";
import { toFault, describe as wordingOf } from "../engine/errors.js";
import { marked, phrase, say, t } from "../engine/language.js";
import { encodeLink } from "../engine/link.js";
import type { Report, Scene } from "../engine/types.js";
import type { Playground } from "../playground/public.js";
import type { Context } from "../state/context.js";
import { Lazy } from "../state/lazy.js";
import type { Session } from "../state/session.js";
import { classTab } from "./class-tab.js";
import { bufferRows, csvOf } from "./csv.js";
import { Dialog, textBox } from "./dialog.js";
import { embedTab } from "./embed-tab.js";
import { download, filesToOpen, saveSceneFile } from "./files.js";
import { scriptTab } from "./script-tab.js";
import { runFiles } from "./weights.js";

const lessonDrafts = new Lazy(() => import("../homework/add-scene.js"));

/** Past this, a code's modules are too fine for a phone to read from a screen. */
const MOST_IN_A_CODE = 1200;

function qrCode(address: string): TemplateResult {
  const { data, size } = encode(address, { ecc: "L", boostEcc: true, border: 4 });
  const dark = data.flatMap((row, y) => row.map((filled, x) => (filled ? `M${x} ${y}h1v1h-1z` : "")));
  return html`<svg class="code" role="img" aria-label=${t`QR code of the link`} viewBox="0 0 ${size} ${size}"><path d=${dark.join("")} /></svg>`;
}

function linkTab(dialog: Dialog, scene: Scene, site: URL, link: string | Error): TemplateResult {
  const instead = (why: string) =>
    html`<p>${why}</p><div class="actions">${dialog.button(t`Save scene file`, () => saveSceneFile(scene))}</div>`;
  if (typeof link !== "string") return instead(wordingOf(toFault(link)));
  const address = `${site.href}#${link}`;
  return html`<p class="help">${t`The link holds the whole scene, with any data of your own. Nothing is uploaded.`}</p>
    <div class="actions">${textBox(t`Link`, address, 1)}${dialog.copyButton(t`Copy link`, address)}</div>
    ${address.length > MOST_IN_A_CODE ? instead(t`At ${showCount(address.length, "character")}, this link is too long for a QR code, and some chat programs will cut it. The file is safer.`) : qrCode(address)}`;
}

function fileTab(context: Context, dialog: Dialog, scene: Scene, host: Playground): () => TemplateResult {
  const open = (_first: File, all: File[]) =>
    dialog.attempt(async () => {
      for (const file of filesToOpen(all)) await host.open(file);
      dialog.close();
    });
  const saveBuffers = async () => download("buffers.csv", csvOf(bufferRows(((await host.report()) as Report).runs)));
  const ofRun = runFiles(context, dialog, scene);
  return () => html`<p class="help">${t`A scene file is JSON. It holds the problem, your data, the runs and the device settings.`}</p>
    <div class="actions">
      ${dialog.button(t`Save scene file`, () => saveSceneFile(scene))}
      ${scene.runs?.length ? dialog.button(t`Save weights and buffers as CSV`, saveBuffers) : ""}
    </div>
    ${ofRun()}
    ${filePicker(marked`Drop a scene, a saved run, weights or a config.json here, or ${html`<span>${t`choose one`}</span>`}`, t`Scene file`, open, ".json,.safetensors,application/json,text/plain", true)}
    <p class="help">${t`To save a chart or its curves, use the button in the chart's corner.`}</p>`;
}

function pythonTab(dialog: Dialog, scene: Scene, session: Session): () => TemplateResult {
  const [script, optimizerClass] = [scriptTab(dialog, scene, session), classTab(dialog, scene, session)];
  let chosen = script;
  const choose = (tab: typeof script) => {
    chosen = tab;
    dialog.redraw();
  };
  const choices = () => [[script, t`Training script`] as const, [optimizerClass, t`Optimizer class`] as const];
  return () => html`${scene.runs?.length ? segmented(t`Python file`, choices(), chosen, choose) : ""}${chosen()}`;
}

export async function openShare(context: Context, button: HTMLElement): Promise<void> {
  const host = (button.getRootNode() as ShadowRoot).host as Playground;
  const { scene } = await context.session.settled();
  const site = new URL(host.getAttribute("share") || location.href, document.baseURI);
  site.hash = "";
  const link = await encodeLink(scene).catch((error: unknown) => error as Error);
  let chosen = "Link";
  const choose = (name: string) => {
    chosen = name;
    dialog.redraw();
  };
  const addToLesson = async () => {
    await (await lessonDrafts.load()).addScene(context);
    dialog.close();
    host.lesson = "build";
  };
  const body = () => {
    const names = Object.keys(tabs).map((name) => [name, say(name)] as const);
    const behind = context.session.draft !== context.session.shown;
    const isUnfinished = scene.runs?.some((run, index) => ruleEditor.loaded?.hasBrokenDraft(context, run, index));
    const why = behind
      ? t`The controls hold a mistake, so this is the last valid scene.`
      : isUnfinished && t`A rule's text has a mistake, so this has the last text that ran.`;
    const warning = why ? html`<p class="complaint" role="alert">${why}</p>` : "";
    const teach = html`<div class="actions">${dialog.button(t`Add to a lesson`, addToLesson)}</div>`;
    return html`${warning}${segmented(t`Share as`, names, chosen, choose)}${tabs[chosen]?.()}${chosen === "Link" ? teach : ""}`;
  };
  const dialog: Dialog = context.worded(() => new Dialog(button, t`Share`, body));
  const tabs: Record<string, () => TemplateResult> = {
    [phrase("Link")]: () => linkTab(dialog, scene, site, link),
    [phrase("Embed")]: embedTab(
      dialog,
      scene,
      site,
      typeof link === "string" ? link : undefined,
      ratePaths(context.catalog, scene.runs),
    ),
    [phrase("File")]: fileTab(context, dialog, scene, host),
    Python: pythonTab(dialog, scene, context.session),
  };
  dialog.show();
}
