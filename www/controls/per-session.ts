// State that a lazily loaded view keeps for each element.

import type { Context } from "../state/context.js";
import type { Session } from "../state/session.js";

export function perSession<T>(create: (session: Session) => T): (context: Context) => T {
  const states = new WeakMap<Session, T>();
  return ({ session }) => {
    if (!states.has(session)) states.set(session, create(session));
    return states.get(session) as T;
  };
}
