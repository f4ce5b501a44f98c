// The buttons that lead to tuning and sweeping, which load on demand.

import { html, nothing } from "lit-html";
import { toFault } from "../engine/errors.js";
import { t } from "../engine/language.js";
import type { Context, Markup } from "../state/context.js";
import { hasRateToTune } from "./run-edits.js";
import { rootOf } from "./signposts.js";
import { part } from "./sweep-entry.js";
import { textButton } from "./widgets.js";

/** Goes under the list of runs. */
export function sweepButtons(context: Context): Markup {
  const { draft, session } = context;
  if (!draft.runs?.some((run) => !run.ghost)) return nothing;
  const act = (name: "tune" | "sweepSelectedRun") => (event: Event) => {
    const root = rootOf(event);
    part.load().then(
      (loaded) => loaded[name](context, root),
      (error: unknown) => session.refuse(toFault(error)),
    );
  };
  const note = part.loaded?.tuningNote(context);
  const tunable = draft.runs.some((run) => hasRateToTune(context.catalog, run));
  const unsettled = session.fault !== undefined;
  return html`<div class="heading links">
      ${textButton(t`Tune for me`, act("tune"), unsettled || !tunable || part.loaded?.isTuning(context))}
      ${draft.sweep ? nothing : textButton(t`Sweep the selected run`, act("sweepSelectedRun"), unsettled)}
    </div>${note}`;
}
