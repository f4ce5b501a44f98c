// The errors that callers see, made from the data that Rust and the Worker send.

import type { Fault as EngineFault } from "../generated/optiscope.js";
import { type HostCode, isInRule, type MessageCode, word } from "./messages.js";

export type ErrorKind = EngineFault["kind"] | "AbortError" | "InternalError";

/** An error as plain data. */
export interface Fault {
  kind: ErrorKind;
  code: MessageCode;
  path: string;
  args: [string, string][];
}

export interface OptiscopeError extends Error {
  kind: ErrorKind;
  /** The field at fault, such as `runs[1].options.betas[0]`. */
  path: string;
  /** In a rule's text, counting from 1. */
  line?: number;
  /** In a formula or a line of a rule, counting characters from 1. */
  column?: number;
}

/** The key of an error's fault. It is a shared symbol, as the site and the element are bundled apart. */
const FAULT = Symbol.for("optiscope.fault");

export function isFault(thrown: unknown): thrown is Fault {
  return typeof thrown === "object" && thrown !== null && "code" in thrown && "args" in thrown;
}

/** The message without its path, for showing beside the field. */
export function describe({ code, args }: Fault): string {
  return word(code, Object.fromEntries(args));
}

export function fromFault(fault: Fault): OptiscopeError {
  const { kind, path } = fault;
  const args = Object.fromEntries(fault.args);
  const error = new Error(path ? `${path}: ${describe(fault)}` : describe(fault));
  Object.defineProperty(error, FAULT, { value: fault });
  const line = isInRule(fault.code, args) && { line: Number(args.line) };
  return Object.assign(error, { name: kind, kind, path }, line, args.column ? { column: Number(args.column) } : {});
}

export function toFault(thrown: unknown): Fault {
  const known: Fault | undefined = thrown instanceof Error ? Reflect.get(thrown, FAULT) : undefined;
  return known ?? { kind: "InternalError", code: "trapped", path: "", args: [["reason", String(thrown)]] };
}

/** The data file that a scene was refused for want of, if that was why. */
export function fileWanted(thrown: unknown): string | undefined {
  const { code, args } = toFault(thrown);
  return code === "needs_file" ? args[0]?.[1] : undefined;
}

export function overLimit(path: string, value: number, limit: number, unit: string): OptiscopeError {
  const args = Object.entries({ value: String(value), limit: String(limit), unit });
  return fromFault({ kind: "LimitError", code: "over_limit", path, args });
}

/** Apart from their wording, which the light Worker leaves out. Any other is a `ValueError`. */
const HOST_KINDS: Partial<Record<HostCode, ErrorKind>> = {
  aborted: "AbortError",
  sweep_aborted: "AbortError",
  disposed: "StateError",
  trapped: "InternalError",
  no_simd: "DeviceError",
  wasm_refused: "DeviceError",
  part_not_loaded: "DeviceError",
  not_loaded: "DeviceError",
  worker_failed: "InternalError",
  scene_needed: "StateError",
  link_unpacks_too_far: "LimitError",
  too_large_for_link: "LimitError",
};

/** An error that arises outside Rust. */
export function failure(code: HostCode, path = "", args: Record<string, string> = {}): OptiscopeError {
  return fromFault({ kind: HOST_KINDS[code] ?? "ValueError", code, path, args: Object.entries(args) });
}
