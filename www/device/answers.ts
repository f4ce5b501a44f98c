// Asking the Worker from inside a template.

import { perSession } from "../controls/per-session.js";
import { type Fault, toFault } from "../engine/errors.js";
import type { Context } from "../state/context.js";

export interface Answer<T> {
  value?: T;
  fault?: Fault;
}

export const settle = <T>(asked: Promise<T>): Promise<Answer<T>> =>
  asked.then(
    (value) => ({ value }),
    (error: unknown) => ({ fault: toFault(error) }),
  );

export const areSame = (a: unknown[], b: unknown[]): boolean => a.every((item, at) => item === b[at]);

/** A question that is asked again when its `inputs` change. Until then it gives the last answer. */
export function standingQuestion<T>(): (context: Context, inputs: unknown[], ask: () => Promise<T>) => Answer<T> {
  const stateOf = perSession(() => ({ inputs: undefined as unknown[] | undefined, waiting: false, answer: {} }));
  return (context, inputs, ask) => {
    const state = stateOf(context);
    if (!state.waiting && !(state.inputs && areSame(inputs, state.inputs))) {
      Object.assign(state, { inputs, waiting: true });
      settle(ask()).then((answer) => {
        Object.assign(state, { answer, waiting: false });
        context.glance();
      });
    }
    return state.answer;
  };
}
