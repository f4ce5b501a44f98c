// How the panel writes settings, their values and its measurements.

import { TARGET_NAMES } from "../controls/device.js";
import { showNumber } from "../display/format.js";
import { phrase, t } from "../engine/language.js";
import type { DeviceSettings } from "../engine/types.js";
import type { Lack } from "../generated/optiscope.js";

export const LACKS: Record<Lack, string> = {
  runs: phrase("Has no effect here, as a routing scene trains nothing."),
  network: phrase("Needs a network. A surface has no layers."),
  convolution: phrase("Needs a model with a convolution."),
  second_convolution: phrase("Needs two convolution layers, as the first computes no gradient for its input."),
  gpu: phrase("Needs WebGPU. The CPU has no shaders to compile."),
  prepared_kernels: phrase("Needs WebGPU or a convolution. Nothing else has kernels to cache."),
  f32: phrase("Needs the dtype f32."),
  no_f64: phrase("Needs the dtype f32, f16 or bf16."),
  no_matmul_format: phrase("matmul_format is set, and is used in its place."),
  half_dtype: phrase("Needs the dtype f16 or bf16."),
  no_master: phrase("Master weights are on, so no update is rounded to 16 bits."),
  no_tf32: phrase("TF32 is on, and is used in its place."),
  loss_scaling: phrase("Needs loss scaling."),
  dynamic_scaling: phrase("Needs dynamic loss scaling."),
  no_fusion_tuning: phrase("Online tuning chooses this, as aoe_job_type is 1."),
  tuning: phrase("Needs aoe_tune_mode."),
};

export function valueName(key: string, value: unknown): string {
  if (key === "device") return value === "auto" ? t`Auto` : TARGET_NAMES[value as keyof typeof TARGET_NAMES];
  if (key !== "aclnn_cache") return typeof value === "boolean" ? (value ? t`on` : t`off`) : String(value);
  const cache = value as DeviceSettings["aclnn_cache"];
  return !cache ? t`unset` : cache.cache_queue_length === undefined ? t`set` : t`length ${cache.cache_queue_length}`;
}

/** A value as each framework's Python spells it: MindSpore's, then PyTorch's. */
function python(key: string, value: unknown): [string, string] {
  if (key === "device") return value === "webgpu" ? ['"GPU"', '"cuda"'] : ['"CPU"', '"cpu"'];
  const dtype = key === "dtype" && String(value).replace("f", "float");
  const text = dtype || (typeof value === "boolean" ? (value ? "True" : "False") : JSON.stringify(value));
  return [text, text];
}

/** No framework has a call that says "off": there, the call is left out. */
export function callsFor(key: string, calls: [string, string], value: unknown): string[] {
  const spelled = python(key, value);
  return calls.map((call, framework) => call.replace("$", () => (value === "off" ? "…" : (spelled[framework] ?? ""))));
}

export const showTime = (ms: number): string => (ms < 1 ? `${showNumber(1000 * ms, 2)} µs` : `${showNumber(ms, 2)} ms`);
