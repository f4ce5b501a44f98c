// Which devices there are, and why one is in use.

import type { DeviceChoice, DeviceFacts } from "../generated/optiscope.js";
import { phrase, say, t } from "./language.js";

export interface AdapterDetails {
  /** Browsers leave some of these three empty. */
  vendor: string;
  architecture: string;
  description: string;
  software: boolean;
  max_buffer_bytes: number;
  features: string[];
}

export interface DeviceEntry {
  target: "cpu" | "webgpu";
  available: boolean;
  /** 0 or 1: a browser offers one adapter at a time. */
  count: number;
  adapter: AdapterDetails | null;
}

/** What we use of WebGPU's own `GPUAdapter`. Older browsers lack `info`, or keep the flag outside it. */
interface HostAdapter {
  info?: Pick<AdapterDetails, "vendor" | "architecture" | "description"> & { isFallbackAdapter?: boolean };
  isFallbackAdapter?: boolean;
  limits: { maxBufferSize: number };
  features: Iterable<string>;
  requestDevice(): Promise<unknown>;
}

interface HostGpu {
  requestAdapter(): Promise<HostAdapter | null>;
}

const hostGpu = () => (globalThis.navigator as { gpu?: HostGpu } | undefined)?.gpu;

function detailsOf({ info, isFallbackAdapter, limits, features }: HostAdapter): AdapterDetails {
  const { vendor = "", architecture = "", description = "" } = info ?? {};
  const software = info?.isFallbackAdapter ?? isFallbackAdapter ?? false;
  const max_buffer_bytes = limits.maxBufferSize;
  return { vendor, architecture, description, software, max_buffer_bytes, features: [...features].sort() };
}

/**
 * Has wgpu open the shared device, if there is one to be had.
 *
 * wgpu names every limit that it knows, and a browser must refuse a name that it doesn't. The defaults are all that we
 * need, so wgpu is handed a stand-in adapter that asks for none. `requestAdapter` is replaced only during one
 * synchronous call, so no other script sees it.
 */
export async function openDevice(wasm: {
  openGpu(): Promise<void>;
  setGpuRefusal(reason: string): void;
}): Promise<void> {
  const gpu = hostGpu();
  if (!gpu) return;
  let refusal: string | undefined;
  const keepReason = (error: unknown) => {
    refusal = error instanceof Error ? error.message : String(error);
    throw error;
  };
  const standIn = (adapter: HostAdapter) => {
    const { description, software } = detailsOf(adapter);
    const requestDevice = () => adapter.requestDevice().catch(keepReason);
    return { info: { description, isFallbackAdapter: software }, requestDevice };
  };
  const [own, request] = [Object.getOwnPropertyDescriptor(gpu, "requestAdapter"), gpu.requestAdapter.bind(gpu)];
  const value = () => request().then((adapter) => adapter && standIn(adapter), keepReason);
  Object.defineProperty(gpu, "requestAdapter", { value, configurable: true });
  let opening: Promise<void>;
  try {
    opening = wasm.openGpu();
  } finally {
    if (own) Object.defineProperty(gpu, "requestAdapter", own);
    else Reflect.deleteProperty(gpu, "requestAdapter");
  }
  await opening;
  if (refusal) wasm.setGpuRefusal(refusal);
}

/** Asks for an adapter, and opens no device. */
export async function listDevices(): Promise<DeviceEntry[]> {
  const found = await hostGpu()
    ?.requestAdapter()
    .catch(() => null);
  return [
    { target: "cpu", available: true, count: 1, adapter: null },
    { target: "webgpu", available: Boolean(found), count: found ? 1 : 0, adapter: found ? detailsOf(found) : null },
  ];
}

const REASONS: Record<DeviceChoice, string> = {
  asked: phrase("The settings ask for it."),
  small_problem: phrase(
    "Auto uses the CPU, unless a network or a matrix product is large enough to run faster on a GPU.",
  ),
  large_problem: phrase("Auto timed both devices, and the GPU is much faster for this work."),
  cpu_setting: phrase("Auto chose the CPU, for f64 or a named convolution algorithm."),
  no_adapter: phrase("Auto chose the CPU, as there is no WebGPU adapter."),
  software_adapter: phrase("Auto chose the CPU, which is faster than this software adapter."),
  cpu_faster: phrase("Auto timed both devices, and the GPU would gain little or nothing."),
  slow_readback: phrase("Auto chose the CPU, as this browser is slow to read results back from the GPU."),
  device_lost: phrase("The WebGPU device was lost."),
};

export function reasonFor({ choice, adapter, refusal }: DeviceFacts): string {
  if (refusal) return t`Auto chose the CPU, as the browser refused a WebGPU device: ${refusal}`;
  const reason = say(REASONS[choice]);
  return adapter?.software ? t`${reason} The adapter is a software one: correct, but slow.` : reason;
}
