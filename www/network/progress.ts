// What a network is working on, and how far it has got. It shows only once the work has taken a while.

import { html, nothing } from "lit-html";
import { keyed } from "lit-html/directives/keyed.js";
import { perSession } from "../controls/per-session.js";
import { showCount } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Context } from "../state/context.js";
import type { Training } from "../worker/protocol.js";

/** The time left is estimated once the work has gone on this long. */
const SHORTEST_TIMED_MS = 1000;

interface Job {
  /** It stays the same for as long as the job does. */
  key: string;
  text: string;
  /** How much is done, out of `total`. Neither is known within one step. */
  done?: number;
  total?: number;
  /** Whether it shows at once, since the pictures could otherwise be taken for those of the step that was asked for. */
  isUrgent?: boolean;
}

/** How much of the current job was done when it was first seen, and when that was. */
const startOf = perSession(() => ({ key: "", done: 0, time: 0 }));

function jobOf({ session, player, frame }: Context, { tested, checkpoint }: Training): Job | undefined {
  const { target } = session;
  // Playback always has its next step on order, and says so only if that is slow.
  if (player.playing && !player.stalled) return undefined;
  if (session.changing) return { key: "change", text: t`Applying the change` };
  if (session.halting) return { key: "halt", text: t`Stopping after this step` };
  if (!session.replaying) {
    if (tested === undefined || player.playing) return undefined;
    return { key: `test ${target}`, text: t`Scoring the whole test split`, done: tested, total: 1 };
  }
  const [key, step] = [`step ${target}`, showCount(target)];
  if (frame.step > target) return { key, text: t`Rewinding to step ${step}` };
  if (checkpoint !== undefined) {
    const from = showCount(checkpoint);
    const text =
      frame.step === checkpoint
        ? t`Showing the checkpoint at step ${from}, then catching up to step ${step}`
        : t`Catching up to step ${step} from the checkpoint at step ${from}`;
    return { key: `${key} from ${from}`, text, done: frame.step, total: target, isUrgent: true };
  }
  if (frame.step === target - 1) return { key, text: t`Computing step ${step}` };
  return { key, text: t`Training up to step ${step}`, done: frame.step, total: target };
}

function timeLeft(ms: number): string {
  return ms < 90_000
    ? t`about ${Math.ceil(ms / 1000)} s left`
    : t`about ${showCount(Math.round(ms / 60_000))} min left`;
}

export function progress(context: Context, training: Training): unknown {
  const [job, start, now] = [jobOf(context, training), startOf(context), performance.now()];
  const { key = "", text, done = Infinity, total, isUrgent } = job ?? {};
  if (key !== start.key || done < start.done) Object.assign(start, { key, done, time: now });
  if (!text) return nothing;
  const share = total === undefined ? undefined : (done - start.done) / (total - start.done);
  const spent = now - start.time;
  const left = share && spent > SHORTEST_TIMED_MS ? timeLeft((spent * (1 - share)) / share) : nothing;
  const percent = share === undefined ? undefined : Math.floor(100 * share);
  return keyed(
    key,
    html`<div class="progress ${isUrgent ? "urgent" : ""}" role="progressbar" aria-label=${text} aria-valuenow=${percent ?? nothing}>
      <span>${text}</span>${percent === undefined ? nothing : html`<b>${percent}%</b><small>${left}</small>`}
      <i .style=${percent === undefined ? "" : `width:${percent}%`}></i>
    </div>`,
  );
}
