// The whole playground keeps its open tab and its charts' horizontal axis through a reload.

import { perSession } from "../controls/per-session.js";
import type { Context } from "../state/context.js";
import { remember, remembered } from "../state/tab-memory.js";
import { tabsOf } from "../views/arrangement.js";
import { ACROSS } from "./across.js";

const stateOf = perSession((): { kept?: string } => ({}));

/** Restores them on the first call, and from then on stores each change. */
export function keepView(context: Context): void {
  const [state, tabs, key] = [stateOf(context), tabsOf(context), `optiscope.details ${location.pathname}`];
  if (state.kept === undefined) {
    const [tab, axis] = [remembered(key)].flat();
    const across = ACROSS.find(({ key }) => key === axis);
    if (typeof tab === "string") tabs.tab ??= tab;
    if (across) context.look({ across });
  }
  const now = [tabs.tab, context.view.across?.key];
  if (String(now) !== state.kept) remember(key, now);
  state.kept = String(now);
}
