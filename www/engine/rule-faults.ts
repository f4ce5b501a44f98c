// What is wrong with a rule's text, and what to write instead. `messages.ts` adds the line and the column.

import type { Code } from "../generated/optiscope.js";
import { phrase, say, t } from "./language.js";

type Args = Record<string, string | undefined>;

/** What the parser or an operation expected, or found. */
const THINGS: Args = {
  block: phrase("an indented block"),
  dtype: phrase("a dtype"),
  end: phrase("the end of the line"),
  flag: phrase("True or False"),
  float: phrase("a Python float"),
  float_tensor: phrase("a tensor of floats"),
  integer: phrase("a whole number"),
  integer_tensor: phrase("a tensor of integers"),
  mask: phrase("a mask, such as g > 0"),
  matrix: phrase("a matrix"),
  name: phrase("a name"),
  new_name: phrase("a new name"),
  none: "None",
  numeric: phrase("a tensor or a number"),
  other: phrase("something else"),
  positive: phrase("a number above 0"),
  single: phrase("a single value"),
  square: phrase("a square matrix"),
  state: phrase("the state"),
  string: phrase("a string"),
  tensor: phrase("a tensor"),
  tuple: phrase("a tuple"),
  value: phrase("a value"),
  vector: phrase("a vector"),
  vector_or_matrix: phrase("a vector or a matrix"),
};

const thing = (key = "") => say(THINGS[key] ?? `"${key}"`);

function insteadOf(word = ""): string {
  if (/^(while|break|continue)$/.test(word)) return t`Loop with for over a range, and use if inside it.`;
  if (/^(import|from|as)$/.test(word)) return t`Only "import torch" and "import math" are allowed.`;
  if (/^(def|lambda)$/.test(word)) return t`Define helper functions outside step, with def.`;
  if (word === "^") return t`A power is written **.`;
  if (word === "{") return t`Keep state as attributes, such as s.m.`;
  if (word === "slice") return t`A tensor's index is a colon, None or a whole number.`;
  return t`Write it with assignments, if, for and return.`;
}

function typeHint({ expected, value = "" }: Args): string {
  if (expected === "single")
    return t`Reduce it with .sum() or .any(), or work on each entry, as torch.where and torch.sqrt do.`;
  if (value === "mask") return t`Convert the mask with .to(p.dtype).`;
  if (expected === "tensor" && /^(float|integer)$/.test(value)) return t`For a number, use math, min, max or .clamp.`;
  return expected === "integer" && value === "float" ? t`Use // or int().` : "";
}

const FORM = "def step(p, g, s, t, lr=0.1): s.m = 0.9 * s.m + g; return p - lr * s.m";
const codePoint = (text = "") => `U+${text.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
const signature = ({ value, parameters = "" }: Args) =>
  `${value}(${parameters.replace("*?", "*").replaceAll("?", "=…").replaceAll(" ", ", ")})`;

export const RULE_FAULTS: Record<Extract<Code, `rule_${string}`>, (args: Args) => string> = {
  rule_character: (a) => t`"${a.value}" (${codePoint(a.value)}) has no meaning here. Type it again in plain ASCII.`,
  rule_syntax: (a) => t`Expected ${thing(a.expected)}, but got ${a.value ? `"${a.value}"` : thing("end")}.`,
  rule_unclosed: (a) => t`This ${a.value} is never closed.`,
  rule_indentation: () => t`This line's indentation matches no block. Indent with only spaces, or only tabs.`,
  rule_unsupported: (a) => `${t`A rule cannot use "${a.value}" here.`} ${insteadOf(a.value)}`,
  rule_class: () => t`A rule is not a class, but one function that returns a tensor's new value: ${FORM}`,
  rule_declaration: (a) =>
    t`The docstring cannot declare "${a.value}".${a.nearest ? ` ${t`Did you mean "${a.nearest}"?`}` : ""} Expected: ${a.allowed}`,
  rule_step: () =>
    t`A rule needs a function step, with the tensor, its gradient, its state and the step count: ${FORM}`,
  rule_default: (a) =>
    t`The default of ${a.value} must be a plain number, a tuple of them, True, False, None or a string with no backslash.`,
  rule_target: () =>
    t`Only a name or an attribute of the state can be assigned. To change some entries, use torch.where.`,
  rule_yield: () => t`Only step can yield, as in x = yield total(y), yield curvature() or yield hessian().`,
  rule_name: (a) =>
    `${t`Unknown name "${a.value}".`} ${a.nearest ? t`Did you mean "${a.nearest}"?` : t`The manual's page "Your own optimizer" lists what a rule can use.`}`,
  rule_call: (a) =>
    t`"${a.value}" is used the wrong way. Call a function or a method with brackets, as in g.sqrt(). Write anything else without them, as in p.ndim.`,
  rule_unassigned: (a) =>
    t`"${a.value}" may have no value here. Assign it first, in every branch. To keep it between steps, write s.${a.value}.`,
  rule_in_place: (a) => t`${a.value} changes a tensor in place. Assign a new one instead, as in s.m = beta * s.m + g.`,
  rule_alias: (a) =>
    t`${a.value}= changes this tensor in place, and another name for the same tensor is read later. Write x = x ${a.value} y.`,
  rule_arguments: (a) => t`These arguments do not fit ${signature(a)}.`,
  rule_unpacking: (a) => t`Expected ${a.expected} values to unpack, but got ${a.value}.`,
  rule_type: (a) => `${t`Expected ${thing(a.expected)}, but got ${thing(a.value)}.`} ${typeHint(a)}`.trim(),
  rule_dtypes: () => t`These tensors have different dtypes. Convert one with .to(other.dtype).`,
  rule_shapes: (a) => t`Shapes ${a.value} and ${a.other} do not fit. Check .T, keepdim=True and p.ndim.`,
  rule_rank: (a) => t`Expected ${thing(a.expected)}, but got shape ${a.value}. Test p.ndim, or reshape it.`,
  rule_side: (a) => t`An axis needs a length of at least 1, but got ${a.value}.`,
  rule_index: (a) => t`Index or axis ${a.value} is out of range, as there are ${a.count}. Test p.ndim first.`,
  rule_unsettled: (a) =>
    t`s.${a.value} never settles on one shape and dtype: it goes from ${a.before} to ${a.after}. Assign it the same at every step.`,
  rule_varying_shape: () =>
    t`This tensor has rank 0 on some steps, as state does until it is assigned. Give it a shape first, as in: if t == 1: s.m = torch.zeros_like(p)`,
  rule_branches: () =>
    t`These branches give different shapes or types, so the condition may depend only on options and shapes.`,
  rule_not_fixed: () =>
    t`This value must be known before the run starts. It may depend on shapes and fixed options, but not on t, state, or a scheduled or swept option.`,
  rule_recursion: (a) => t`${a.value} calls itself. Use for over a range instead.`,
  rule_state_name: (a) =>
    t`A feature of this run already uses the name "${a.value}" for its state. Give s.${a.value} another name.`,
  rule_result: (a) => t`step must always return the new p: a tensor of shape ${a.expected}.`,
  rule_needs_hessian: (a) =>
    a.value === "hessian"
      ? t`This rule needs the whole Hessian, which only a surface has.`
      : t`This rule needs the loss's curvature, so it runs only in a scene.`,
};
