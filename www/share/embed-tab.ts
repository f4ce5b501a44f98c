// The HTML that embeds the scene, and the figure that it gives.

import { html, nothing, type TemplateResult } from "lit-html";
import { keyed } from "lit-html/directives/keyed.js";
import { checkbox, segmented } from "../controls/widgets.js";
import { phrase, say, t } from "../engine/language.js";
import type { Scene } from "../engine/types.js";
import { type Dialog, textBox } from "./dialog.js";
import { SCENE_FILE, saveSceneFile } from "./files.js";

const FORMS = [
  [false, phrase("Script")],
  [true, phrase("Iframe")],
] as const;

const escaped = (text: string) => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** The main picture first. */
export function panelsFor(scene: Scene): string[] {
  const { kind } = scene.problem;
  if (kind === "routing") return [kind, "controls"];
  const routes = scene.problem.kind === "network" && scene.problem.model.kind === "moe";
  return [...(scene.sweep ? ["sweep"] : routes ? ["routing"] : []), kind, "loss", "moments", "equation", "controls"];
}

/** An attribute that is empty stands alone. */
type Attributes = [name: string, value: string][];

function scriptSnippet(site: URL, link: string | undefined, attributes: Attributes): string {
  const all: Attributes = [...attributes, link ? ["scene", link] : ["src", SCENE_FILE]];
  const written = all.map(([name, value]) => (value ? `${name}="${escaped(value)}"` : name));
  return `<script src="${escaped(new URL("optiscope.js", site).href)}" defer></script>
<optiscope-playground ${written.join(" ")}></optiscope-playground>`;
}

function iframeSnippet(site: URL, link: string, attributes: Attributes): string {
  const address = new URL(`embed.html?${new URLSearchParams(attributes)}#${link}`, site);
  return `<iframe src="${address.href.replaceAll("&", "&amp;")}" title="Optiscope" width="100%" height="560" frameborder="0" loading="lazy" allow="clipboard-write"></iframe>`;
}

/** `ratePaths` are the controls that a figure may have. */
export function embedTab(
  dialog: Dialog,
  scene: Scene,
  site: URL,
  link: string | undefined,
  ratePaths: string[],
): () => TemplateResult {
  const offered = panelsFor(scene);
  const chosen = new Set(offered.filter((name, place) => place === 0 || (name === "loss" && offered[0] !== "sweep")));
  const plays = scene.problem.kind !== "routing";
  const written = scene.runs?.findIndex((run) => run.source != null && !run.ghost) ?? -1;
  const options = { framed: false, autoplay: plays, rates: false, editor: false };
  const set = (key: keyof typeof options) => (value: boolean) => {
    options[key] = value;
    dialog.redraw();
  };
  const toggle = (name: string) => (on: boolean) => {
    // An element with no panels named shows them all.
    if (on) chosen.add(name);
    else if (chosen.size > 1) chosen.delete(name);
    dialog.redraw();
  };
  return () => {
    const panels = offered.filter((name) => chosen.has(name)).join(" ");
    const paths = [...(options.editor ? [`runs[${written}].source`] : []), ...(options.rates ? ratePaths : [])];
    const controls = paths.join(" ");
    const attributes: Attributes = [["panels", panels]];
    if (controls) attributes.push(["controls", controls]);
    if (options.autoplay) attributes.push(["autoplay", ""]);
    if (link) attributes.push(["playground", site.href]);
    const snippet =
      link && options.framed ? iframeSnippet(site, link, attributes) : scriptSnippet(site, link, attributes);
    const preview = html`<optiscope-playground panels=${panels} controls=${controls || nothing} ?autoplay=${options.autoplay}
      playground=${link ? site.href : nothing} .scene=${scene}></optiscope-playground>`;
    const forms = FORMS.map(([framed, name]) => [framed, say(name)] as const);
    return html`<div class="choices" role="group" aria-label=${t`Panels`}>
        ${offered.map((name) => checkbox(html`<code>${name}</code>`, chosen.has(name), toggle(name)))}
      </div>
      <div class="choices">
        ${link ? segmented(t`Form`, forms, options.framed, set("framed")) : nothing}
        ${plays ? checkbox(t`Play at once`, options.autoplay, set("autoplay")) : nothing}
        ${scene.runs?.length ? checkbox(t`Only learning-rate sliders`, options.rates, set("rates")) : nothing}
        ${written < 0 ? nothing : checkbox(t`Rule editor`, options.editor, set("editor"))}
      </div>
      <div class="actions">${textBox(t`Snippet`, snippet, 5)}${dialog.copyButton(t`Copy HTML`, snippet)}</div>
      ${
        link
          ? nothing
          : html`<div class="actions"><p class="help">${t`The data is too large for a link. Put the scene file beside your page.`}</p>
              ${dialog.button(t`Save scene file`, () => saveSceneFile(scene))}</div>`
      }
      <div class="preview" role="group" aria-label=${t`Preview`}>${keyed(attributes.join(), preview)}</div>`;
  };
}
