// Whose settings are being edited: the scene's, or one run's.

import { editSetting } from "../controls/device.js";
import { type Path, valueAt } from "../engine/paths.js";
import type { Catalog, DeviceSettings, Run, Scene } from "../engine/types.js";
import type { DeviceFacts, Lack, OptionSpec } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { standingQuestion } from "./answers.js";

export type Values = Readonly<Record<string, unknown>>;

export function defaultOf({ kind, choices, default: [first] }: OptionSpec): unknown {
  return kind === "flag" ? Boolean(first) : kind === "choice" ? choices[0] : first;
}

const given = (settings: DeviceSettings | undefined): Values =>
  Object.fromEntries(Object.entries(settings ?? {}).filter(([, value]) => value != null));

export class Scope {
  readonly path: Path;
  /** What is given here, and what would hold without it. */
  readonly own: Values;
  readonly inherited: Values;

  constructor(
    readonly context: Context,
    readonly catalog: Catalog,
    readonly run: number | undefined,
    readonly idle: ReadonlyMap<string, Lack>,
  ) {
    this.path = run === undefined ? ["device"] : ["runs", run, "device"];
    this.own = given(valueAt(context.draft, this.path) as DeviceSettings | undefined);
    this.inherited = { ...this.#defaults, ...(run !== undefined && given(context.draft.device)) };
  }

  get #defaults(): Values {
    return Object.fromEntries(this.catalog.device.map(({ option }) => [option.name, defaultOf(option)]));
  }

  get values(): Values {
    return { ...this.inherited, ...this.own };
  }

  /** The run that measurements are made on. */
  get measured(): number {
    return this.run ?? Math.max(0, Math.min(this.context.view.selected, (this.context.shown.runs?.length ?? 0) - 1));
  }

  get facts(): DeviceFacts | undefined {
    return this.context.frame.devices[this.measured];
  }

  /** Every setting that the measured run really has. */
  get inForce(): Values {
    const { device, runs } = this.context.shown;
    const settings = { ...this.#defaults, ...given(device), ...given(runs?.[this.measured]?.device) };
    return { ...settings, device: this.facts?.target };
  }

  /** A value that would hold anyway is left out of the scene. */
  set(key: string, value: unknown): void {
    editSetting(this.context, [...this.path, key], value === this.inherited[key] ? undefined : value);
  }

  /** The measured run in a scene of its own, with no last step. */
  trial(settings: Values | undefined): Scene {
    const { version, seed, problem, runs } = this.context.shown;
    return { version, seed, problem, runs: [{ ...(runs?.[this.measured] as Run), device: settings }] };
  }
}

/** Each place that shows settings has its own, as each may be about another run. */
export function scopeFinder(): (context: Context, run: number | undefined) => Scope | undefined {
  const askIdle = standingQuestion<[string, Lack][]>();
  return (context, run) => {
    const { session, shown, frame } = context;
    const onGpu = frame.devices.some(({ target }, index) => target === "webgpu" && (run ?? index) === index);
    const idle = askIdle(context, [shown, run, onGpu], () =>
      session.connection.call("idleSettings", shown, run, onGpu),
    );
    return (idle.value || idle.fault) && new Scope(context, context.catalog, run, new Map(idle.value));
  };
}
