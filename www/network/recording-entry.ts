// The way from a network's controls to a recording of a real run.

import { html, nothing } from "lit-html";
import { textButton } from "../controls/widgets.js";
import { toFault } from "../engine/errors.js";
import { marked, t } from "../engine/language.js";
import type { Context, Markup } from "../state/context.js";
import { Lazy } from "../state/lazy.js";

const scenes = new Lazy(() => import("../engine/recording/scene.js"));

export function recordingEntry({ view, session }: Context): Markup {
  if (view.offered) return nothing;
  const open = async () => session.listener.open((await scenes.load()).EXAMPLE_SCENE);
  const example = textButton(t`an example`, () => open().catch((error: unknown) => session.refuse(toFault(error))));
  return html`<section class="recording-entry" role="group" aria-label=${t`A real run`}>
    <h2>${t`A real run`}</h2>
    <p class="help">${marked`Record a PyTorch run with ${html`<code>optiscope.record</code>`} and drop the file on this page, or open ${example}.`}</p>
  </section>`;
}
