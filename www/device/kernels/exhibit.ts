// What the kernels' exhibits share: a measurement made on request, and ways to show its figures.

import { html, nothing, type TemplateResult } from "lit-html";
import { perSession } from "../../controls/per-session.js";
import { textButton } from "../../controls/widgets.js";
import { type Fault, toFault } from "../../engine/errors.js";
import { t } from "../../engine/language.js";
import type { DeviceSettings, Scene } from "../../engine/types.js";
import type { KernelReport } from "../../generated/optiscope.js";
import { type Context, complaintAbout, type Markup } from "../../state/context.js";
import { addStyles } from "../../styles/sheet.js";
import type { Examination, Finding } from "../../worker/examine.js";
import { showTime } from "../words.js";
import styles from "./kernels.css?inline";

addStyles(styles);

const indexOf = ({ view, inspected }: Context) => view.deviceRun ?? inspected ?? 0;

/** The run that the panel measures. Its settings name the device that is really in use. */
export function subjectOf(context: Context): {
  scene: Scene;
  settings: DeviceSettings;
  onGpu: boolean;
  report?: KernelReport;
} {
  const [{ shown, frame }, index] = [context, indexOf(context)];
  const run = shown.runs?.[index];
  const device = frame.devices[index]?.target ?? "cpu";
  const settings = { ...shown.device, ...run?.device, device };
  const scene = { ...shown, device: settings, runs: run && [{ ...run, device: settings }] };
  return { scene, settings, onGpu: device === "webgpu", report: frame.kernels?.[index] };
}

interface Attempt<Result> {
  key: string;
  result?: Result;
  fault?: Fault;
  busy?: boolean;
}

/** Its result is shown for as long as all that it `dependsOn` stays the same. */
export class Measurement<Topic extends Examination> {
  readonly #stateOf = perSession((): { attempt?: Attempt<Finding<Topic>> } => ({}));

  constructor(
    readonly topic: Topic,
    readonly dependsOn: (context: Context) => unknown,
  ) {}

  #current(context: Context): Attempt<Finding<Topic>> {
    const [{ attempt }, key] = [this.#stateOf(context), JSON.stringify(this.dependsOn(context))];
    return attempt?.key === key ? attempt : { key };
  }

  result(context: Context): Finding<Topic> | undefined {
    return this.#current(context).result;
  }

  /** A title with the button that measures, and any complaint. */
  heading(context: Context, title: string, action: string, then?: () => void): TemplateResult {
    const { session } = context;
    const { key, result, fault, busy } = this.#current(context);
    const measure = async () => {
      const attempt: Attempt<Finding<Topic>> = { key, result, busy: true };
      this.#stateOf(context).attempt = attempt;
      // Its steps would share the device with the timed ones.
      context.player.pause();
      context.glance();
      try {
        attempt.result = (await session.connection.call(
          "examine",
          subjectOf(context).scene,
          this.topic,
        )) as Finding<Topic>;
        then?.();
      } catch (error) {
        attempt.fault = toFault(error);
      }
      attempt.busy = false;
      context.glance();
    };
    // Disabling the button would drop the keyboard's focus.
    return html`<div class="heading"><h3>${title}</h3>${textButton(busy ? t`Timing…` : action, () => busy || measure())}</div>
      ${fault ? complaintAbout(fault) : nothing}`;
  }
}

/** A time, with a bar of its share of the longest. */
export function timeBar(ms: number, longest: number): TemplateResult {
  return html`<span class="time-bar">
    <svg aria-hidden="true"><rect width="${Math.max(1, (100 * ms) / longest)}%" height="100%" rx="2" /></svg>
    <span>${showTime(ms)}</span>
  </span>`;
}

export function softwareCaveat(context: Context): Markup {
  if (!context.frame.devices[indexOf(context)]?.adapter?.software) return nothing;
  return html`<p class="help">${t`This adapter is a software one, so its times say nothing about GPUs.`}</p>`;
}
