// The buttons that lead to the rule editor, which loads on demand.

import { toFault } from "../engine/errors.js";
import type { Context } from "../state/context.js";
import { Lazy } from "../state/lazy.js";

export const ruleEditor = new Lazy(() => import("../editor/index.js"));

/** The key in `sessionStorage` that says where the editor was left open. */
export const LEFT_OPEN = "optiscope.editor";

/** Without an index, it adds a run to write. */
export const openEditor = (context: Context, index?: number) => () =>
  ruleEditor.load().then(
    (loaded) => loaded.open(context, index),
    (error: unknown) => context.session.refuse(toFault(error)),
  );

/** Opens the editor again after a reload or a change of view. */
export function resumeEditor(context: Context): void {
  try {
    if (sessionStorage.getItem(LEFT_OPEN)) context.part(ruleEditor)?.resume(context);
  } catch {
    // The browser keeps nothing for this page.
  }
}
