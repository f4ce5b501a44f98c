// The button that opens the device panel, and which device is really in use.

import { html, nothing, type TemplateResult } from "lit-html";
import { describe as wordingOf } from "../engine/errors.js";
import { wordRecovery } from "../engine/experiment.js";
import { phrase, say, t } from "../engine/language.js";
import type { Path } from "../engine/paths.js";
import type { DeviceSettings } from "../engine/types.js";
import type { DeviceFacts } from "../generated/optiscope.js";
import type { Context, Markup } from "../state/context.js";
import { Lazy } from "../state/lazy.js";

export const panel = new Lazy(() => import("../device/panel.js"));

export const TARGET_NAMES = { auto: phrase("Auto"), cpu: "CPU", webgpu: "WebGPU" };

function nameOf({ target, dtype, adapter }: DeviceFacts): string {
  if (target !== "webgpu") return dtype === "f64" ? "CPU, wasm f64" : "CPU, wasm SIMD";
  return ["WebGPU", adapter?.software ? t`software adapter` : adapter?.name].filter(Boolean).join(", ");
}

/** A word for each of the leading settings that is given, and a count of the others. */
function settingWords(settings: Omit<DeviceSettings, "dtype"> & { dtype?: string }): string[] {
  const { device, dtype, matmul_allow_tf32, deterministic, ...others } = settings;
  const more = Object.keys(others).length;
  const words = [
    device && say(TARGET_NAMES[device]),
    dtype,
    matmul_allow_tf32 && "TF32",
    deterministic === false && t`unordered`,
  ];
  return [...words, more && `+${more}`].filter((word) => typeof word === "string");
}

/** A network keeps its earlier curve whenever it restarts. A surface does so for these edits alone. */
export function editSetting(context: Context, path: Path, value: unknown): void {
  const { frame, shown, view } = context;
  view.beforeToggle = frame.landscape && frame.step ? { ...frame.landscape, problem: shown.problem } : undefined;
  context.edit(path, value);
}

/** With `alone`, the panel is all that the figure shows, so it cannot be closed. */
export function deviceControl(context: Context, alone: boolean): TemplateResult {
  const { draft, frame, view } = context;
  const inUse = [...new Set(frame.devices.map(nameOf))].join(` ${t`and`} `);
  const dtypes = [...new Set(frame.devices.map(({ dtype }) => dtype))].join(", ");
  const asked = draft.device?.device === "webgpu" ? "webgpu" : undefined;
  // The button names only what differs from the usual.
  const words = settingWords({
    ...draft.device,
    device: asked,
    dtype: dtypes === "f32" ? undefined : dtypes || undefined,
  }).join(" · ");
  const button = html`<button type="button" class="chip" aria-expanded=${view.deviceOpen}
    @click=${() => context.glance({ deviceOpen: !view.deviceOpen, deviceRun: undefined })}><span aria-hidden="true">${t`Device`}</span><span class="unseen">${t`Device settings`}</span> <small>${words}</small></button>`;
  const isUsual = frame.devices.every(({ target }) => target !== "webgpu");
  return html`<div class="device">
      <output class=${frame.fallback || frame.recovery ? "stand-in" : isUsual && !alone ? "unseen" : ""} title=${inUse} aria-label=${t`Device in use`}>${inUse}</output>
      ${alone ? nothing : button}
    </div>
    ${alone || view.deviceOpen ? context.part(panel)?.devicePanel(context, alone) : nothing}`;
}

export function fallbackNotice({ frame: { fallback, recovery } }: Context): Markup {
  // The fault's advice is left off, as it has just been taken.
  const why = fallback && t`${wordingOf(fallback).split(/ Use |(?<=。)/)[0]} Running on the CPU instead.`;
  const text = why ?? (recovery && wordRecovery(recovery));
  return text ? html`<p class="notice warning" role="status">${text}</p>` : nothing;
}
