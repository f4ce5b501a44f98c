// Lets an instrument reuse a view that was written for the whole figure.

import type { Context } from "../state/context.js";
import type { ViewState } from "../state/view-state.js";

/** A context whose view has the keys of `own` in place of the figure's. Changes to those keys go to `own`. */
export function apart(context: Context, own: Partial<ViewState>, others: Partial<Context> = {}): Context {
  const view = new Proxy(context.view, {
    get: (shared, key) => (key in own ? Reflect.get(own, key) : Reflect.get(shared, key)),
    set: (shared, key, value) => Reflect.set(key in own ? own : shared, key, value),
  });
  const glance = (change = {}) => {
    Object.assign(view, change);
    context.glance();
  };
  // The instruments' Worker is asked at each render, so the figure's own has nothing to do.
  return Object.assign(Object.create(context), { view, glance, look: glance }, others);
}
