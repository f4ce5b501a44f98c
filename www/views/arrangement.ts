// What each kind of model gives to the layout that all networks share, which is `network/layout.ts`.

import { perSession } from "../controls/per-session.js";
import type { Context, Markup } from "../state/context.js";

/** While it is open, the Worker is told of its size under its name. */
export type Tab = [shown: boolean, name: string, content: () => unknown];

/** What one kind of model puts in the layout. */
export interface Arrangement {
  /** What the model does, beside the loss. It is the panel `network`. */
  outputs?: () => unknown;
  /** A picture that takes the stage instead. The loss then goes under the tabs. */
  stage?: Markup;
  tabs: Tab[];
  /** A control that belongs right under the picture on a phone, where the rest are screens away. */
  handy?: Markup;
  /** A class for the tabs' section. */
  className?: string;
  /** What leads the inspector. */
  lead?: () => Markup;
}

export const tabsOf = perSession((): { tab?: string } => ({}));

export function openTab(context: Context, name: string): void {
  tabsOf(context).tab = name;
  context.glance();
}
