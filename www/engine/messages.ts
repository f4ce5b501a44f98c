// The wording of errors. `full-faults.ts` adds those that only the full wasm raises.

import type { Code } from "../generated/optiscope.js";
import { counted, phrase, say, t } from "./language.js";

type Args = Record<string, string | undefined>;
export type Wording = (args: Args) => string;

const TYPES: Args = {
  number: phrase("a number"),
  integer: phrase("a whole number"),
  boolean: phrase("true or false"),
  text: phrase("text"),
  list: phrase("a list"),
  object: phrase("an object"),
  bytes: phrase("a file's bytes (a Uint8Array or an ArrayBuffer), or its text"),
  tensor: phrase("a tensor (a nested array, a typed array, or { data, shape })"),
};

const UNITS: Args = {
  workspace: phrase("{0} values of workspace"),
  plain_values: phrase("{0} values in plain arrays"),
  heads_or_batches: phrase("{0} heads or batch entries"),
  levels: phrase("{0} levels of nesting"),
  work: phrase("{0} operations for each weight"),
  states: phrase("{0} attributes of state"),
  axes: phrase("{0} axes"),
  bytes: phrase("{0} bytes"),
  cells: phrase("{0} cells"),
  characters: phrase("{0} characters"),
  choices: phrase("{0} choices"),
  classes: phrase("{0} classes"),
  columns: phrase("{0} columns"),
  entries: phrase("{0} entries"),
  evaluations: phrase("{0} evaluations"),
  experts: phrase("{0} experts"),
  features: phrase("{0} features"),
  kinds: phrase("{0} kinds of character"),
  layers: phrase("{0} layers"),
  names: phrase("{0} names"),
  operations: phrase("{0} operations"),
  parameters: phrase("{0} parameters"),
  rows: phrase("{0} rows"),
  runs: phrase("{0} runs"),
  slots: phrase("{0} slots"),
  steps: phrase("{0} steps"),
  tensors: phrase("{0} tensors"),
  tokens: phrase("{0} tokens"),
  values: phrase("{0} values"),
};

const typeOf = (args: Args) => say(TYPES[args.expected ?? ""] ?? `${args.expected}`);
const guess = ({ nearest }: Args) => (nearest ? ` ${t`Did you mean "${nearest}"?`}` : "");
/** A value, with its step if a formula gave it. */
const when = ({ value, step }: Args) => (step ? `${value} (t = ${step})` : value);
const among = ({ allowed }: Args) => ` ${allowed ? t`Allowed: ${allowed}.` : t`None is allowed here.`}`;
export const grouped = (digits = "") => Number(digits).toLocaleString("en");
const amount = ({ value, unit = "" }: Args) => say(UNITS[unit] ?? `{0} ${unit}`).replace("{0}", grouped(value));

const ENGINE_FAULTS = {
  wrong_type: (a) => t`Expected ${typeOf(a)}, but got ${a.value}.`,
  wrong_dtype: (a) => t`The dtype is ${a.value}.${among(a)}`,
  out_of_range: (a) =>
    /^[[(]/.test(a.allowed ?? "")
      ? t`${when(a)} is out of range: it must be in ${a.allowed}.`
      : t`${when(a)} is out of range: it must be ${a.allowed ?? typeOf(a)}.`,
  not_finite: (a) => t`Expected a finite ${a.dtype ? `${a.dtype} ` : ""}number, but got ${when(a)}.`,
  unknown_key: (a) => t`Unknown key "${a.value}".${guess(a)}${among(a)}`,
  unknown_name: (a) => t`Unknown name "${a.value}".${guess(a)}${among(a)}`,
  missing: (a) => t`This is required: give ${typeOf(a)}.`,
  given_twice: (a) => t`${a.value} repeats what ${a.other} already gives. Keep one of them.`,
  empty: () => t`This is empty. Give at least one entry.`,
  wrong_length: (a) => t`Expected ${counted(a.expected, "entry", "entries")}, but got ${a.value}.`,
  not_ascending: (a) => t`${a.value} is out of order: it must be greater than ${a.before}.`,
  ragged: (a) => t`This entry has shape ${a.value}, but those before it have ${a.expected}.`,
  wrong_shape: (a) => t`Expected shape ${a.expected}, but got ${a.value}.`,
  wrong_rank: (a) => t`Expected rank ${a.expected}, but got shape ${a.value}.`,
  wrong_data_length: (a) => t`Shape ${a.shape} holds ${a.expected} values, but data has ${a.value}.`,
  over_limit: (a) => t`${amount(a)} is past the limit of ${grouped(a.limit)}.`,
  newer_version: (a) => t`Version ${a.value} is from a newer Optiscope. This one reads version ${a.allowed}.`,
  no_such_dialect: (a) => t`There is no ${a.optimizer} in the ${a.value} dialect.${among(a)}`,
  nesterov_needs_momentum: (a) =>
    t`nesterov needs momentum above 0 and dampening 0, but they are ${a.momentum} and ${a.dampening}.`,
  in_two_groups: (a) =>
    t`${a.value} matches "${a.name}", which is already in ${a.other}. A parameter can have one group.`,
  matches_nothing: (a) =>
    t`The pattern "${a.value}" matches no parameter.${guess(a)} The parameters are: ${a.allowed}.`,
  not_per_group: (a) => t`${a.value} would apply to all parameters at once. Give it in the optimizer's own options.`,
  without_effect: (a) => t`This would have no effect, since ${a.optimizer} trains these parameters.`,
  no_momentum_to_cycle: () => t`This optimizer has no momentum to cycle. Set cycle_momentum to false.`,
  no_rate_to_schedule: () => t`A schedule sets lr, and this rule has no such option.`,
  state_changes_shape: (a) => t`The state ${a.value} would change its shape in mid-run.`,
  cannot_nest: (a) =>
    a.parent === "ChainedScheduler"
      ? t`${a.value} sets the rate outright. A ChainedScheduler takes only schedules that multiply it.`
      : t`${a.value} depends on the loss, so it cannot be part of a ${a.parent}.`,
  empty_phase: (a) => t`${a.value} of ${a.steps} steps leaves a phase with no steps. Change it or total_steps.`,
  bad_rate: (a) =>
    t`The rate at step ${a.step} would be ${Number(Number(a.value).toPrecision(4))}. It must be finite and at least 0.`,
  wrong_problem: () => t`This does not apply to the scene's kind of problem.`,
  needs_full_build: () => t`The Worker does not have this scene.`,
  formula_character: (a) => t`"${a.value}" at column ${a.column} has no meaning in a formula.`,
  formula_name: (a) => t`Unknown name "${a.value}" at column ${a.column}.${guess(a)} The variables are ${a.allowed}.`,
  formula_operand: (a) =>
    t`Expected a number, a name or "(" at column ${a.column}, but ${a.value ? t`found "${a.value}"` : t`the formula ends`}.`,
  formula_unexpected: (a) => {
    const hint = /^[\d.]/.test(a.value ?? "")
      ? ` ${t`Put * or ^ before it.`}`
      : a.value === ","
        ? ` ${t`Decimals take a point.`}`
        : "";
    return t`Unexpected "${a.value}" at column ${a.column}.${hint}`;
  },
  formula_unclosed: (a) => t`The "${a.value}" at column ${a.column} has no matching "${a.expected}".`,
  formula_call: (a) => t`${a.value} at column ${a.column} needs brackets, as in ${a.value}(x) or ${a.value}(x)^2.`,
  formula_arity: (a) => t`${a.value} at column ${a.column} takes ${counted(a.expected, "argument")}, not ${a.found}.`,
  no_webgpu: ({ reason }) =>
    reason
      ? t`The browser refused a WebGPU device (${reason}). Use "cpu" or "auto".`
      : t`No WebGPU adapter is available here. Use "cpu" or "auto".`,
  cpu_only_dtype: (a) => t`WebGPU has no ${a.value}. Use "cpu", or the dtype "f32".`,
  device_lost: (a) => t`The WebGPU device was lost${a.reason ? ` (${a.reason})` : ""}.`,
} satisfies Partial<Record<Code, Wording>>;

const engineFaults: Partial<Record<Code, Wording>> = ENGINE_FAULTS;

/** The type makes sure that no code goes without wording. */
export function addFullFaults(wordings: Record<Exclude<Code, keyof typeof ENGINE_FAULTS> | FileCode, Wording>): void {
  Object.assign(engineFaults, wordings);
}

const HOST_FAULTS = {
  aborted: (a) => t`Aborted after step ${a.step}.`,
  sweep_aborted: () => t`The sweep was aborted.`,
  disposed: (a) => t`This ${a.what} has been disposed.`,
  trapped: (a) => t`Optiscope failed: ${a.reason}. This is a bug; a new engine starts afresh.`,
  no_simd: () => t`This browser has no WebAssembly SIMD, which Optiscope needs. Please update it.`,
  wasm_refused: (a) =>
    t`WebAssembly was refused. A Content-Security-Policy must allow 'wasm-unsafe-eval'. (${a.reason})`,
  part_not_loaded: (a) => t`A part of the page could not be loaded. Check the connection, and reload. ${a.reason}`,
  not_loaded: (a) => t`Could not load ${a.value}${a.status ? ` (HTTP ${a.status})` : ""}.`,
  worker_failed: (a) => t`The Worker that computes this figure keeps stopping: ${a.reason}`,
  not_a_count: (a) => t`${a.value} is out of range: it must be a whole number from 1 to ${a.most}.`,
  in_lesson: (a) =>
    t`${a.reason} (${a.name ? t`Lesson "${a.name}"` : t`Lesson file`}${a.step ? t`, step ${a.step}` : ""}.)`,
  lesson_not_stored: () =>
    t`This lesson is too large for an address, and this browser has no copy of it. Open its file under Lessons, and then this address again.`,
  no_such_lesson: (a) => t`There is no lesson "${a.value}".${among(a)}`,
  no_such_run: (a) => t`The scene has no run for ${a.value}.`,
  no_such_step: (a) => t`This lesson has steps 1 to ${a.limit}, and no step ${a.value}.`,
  nothing_to_read: (a) => t`There is no number "${a.value}" to read at step ${a.step}.`,
  read_past_end: (a) => t`Step ${a.value} cannot be read, since the scene's steps end at ${a.limit}.`,
  scene_needed: () => t`The Worker does not have this scene.`,
  not_a_link: (a) => t`"${a.value}" is not an Optiscope link. A link's text starts with "v1.".`,
  link_cut_short: () => t`This link is cut short: its end is missing. Copy all of it again.`,
  link_mangled: () => t`This link was damaged on its way here. Copy it again, or ask for the scene file.`,
  link_unpacks_too_far: (a) => t`This link unpacks to more than the limit of ${grouped(a.limit)} bytes.`,
  too_large_for_link: (a) =>
    t`This scene's data is too large for a link, which holds ${grouped(a.limit)} characters. Share it as a file.`,
  data_not_stored: () =>
    t`Its data is kept only in the browser that made it. Ask for the scene file, and drop that here.`,
  unsuited_file: (a) =>
    t`"${a.name}" is a kind of file that Optiscope cannot open. It opens tables in CSV or TSV, routings as .npy or printed tensors, weights as safetensors, and its own scenes, lessons and recordings.`,
  not_json: (a) => t`This is not valid JSON: ${a.reason}`,
} satisfies Record<string, Wording>;

/** These arise outside Rust too, but only beside the full wasm. */
type FileCode =
  | `recording_${"changed" | "damaged" | "newer" | "not_stored" | "scene" | "steps"}`
  | `no_${"answer" | "challenge" | "hand_in" | "settings"}`
  | `shows_${"reference" | "solution"}`
  | "is_handout"
  | "lacks_argument"
  | "other_lesson"
  | "stray_setting"
  | "too_slow"
  | "not_a_recording"
  | "not_a_saved_run"
  | "not_text"
  | "not_the_saved_run"
  | "ranks_do_not_divide"
  | "ranks_need_experts"
  | "table_encoding"
  | "unknown_encoding"
  | "weights_need_a_model";

export type HostCode = keyof typeof HOST_FAULTS | FileCode;
export type MessageCode = Code | HostCode;

export function word(code: MessageCode, args: Args): string {
  // It sends its errors as data, and the page words them.
  if (IN_LIGHT_WORKER) return code;
  const words = (engineFaults[code as Code] ?? HOST_FAULTS[code as keyof typeof HOST_FAULTS])(args);
  return isInRule(code, args) ? t`Line ${args.line}, column ${args.column}: ${words}` : words;
}

/** Whether a fault points into a rule's text. A table's faults have lines and columns too, but word them themselves. */
export const isInRule = (code: MessageCode, { line, column }: Args): boolean =>
  Boolean(line && column) && !code.startsWith("table_");
