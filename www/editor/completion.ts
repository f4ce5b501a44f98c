// Completing names: those of the rule language, which come from the engine's tables, and the text's own.

import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { RuleName } from "../generated/optiscope.js";

function builtIn({ name, parameters }: RuleName): Completion {
  const listed = parameters?.join(", ").replace("*?", "*").replaceAll("?", "=…");
  return { label: name, detail: parameters ? `(${listed})` : undefined };
}

/** The text's variables and the attributes of its state, but for the one that is being typed. */
function ownNames({ state, pos }: CompletionContext, stateName: string) {
  const [variables, attributes] = [new Set<string>(), new Set<string>()];
  syntaxTree(state).iterate({
    enter({ name, from, to }) {
      if (from <= pos && pos <= to) return;
      const isOfState = state.sliceDoc(Math.max(0, from - stateName.length - 1), from) === `${stateName}.`;
      if (name === "VariableName") variables.add(state.sliceDoc(from, to));
      else if (name === "PropertyName" && isOfState) attributes.add(state.sliceDoc(from, to));
    },
  });
  return { variables, attributes };
}

export function complete(context: CompletionContext, names: readonly RuleName[]): CompletionResult | null {
  const { state, pos, explicit } = context;
  if (/String|Comment|Number|ParamList/.test(syntaxTree(state).resolveInner(pos, -1).name)) return null;
  const before = state.sliceDoc(Math.max(state.doc.lineAt(pos).from, pos - 200), pos);
  const [, path = "", dot, yields, word = ""] = /(?:([\w.]*)(\.)|\b(yield) +)?(\w*)$/.exec(before) ?? [];
  if (/^\d/.test(path || word) || !(explicit || dot || yields || word.length > 1)) return null;

  const stateName = /def +step *\([^,]*,[^,]*,\s*(\w+)/.exec(state.doc.toString())?.[1] ?? "s";
  const { variables, attributes } = ownNames(context, stateName);
  const isModule = names.some(({ owner }) => owner === path) && /^(torch|math)\b/.test(path);
  const owner = yields ?? (!dot ? "" : isModule ? path : path === stateName ? "state" : "tensor");
  const known = names.filter((name) => name.owner === owner).map(builtIn);
  const own = [...(owner === "state" ? attributes : owner === "" ? variables : [])];
  const options = [
    ...own.filter((label) => !known.some((it) => it.label === label)).map((label) => ({ label, boost: 1 })),
    ...known,
  ];
  // Once a name is whole, Enter must start a new line and not pick a longer name.
  const offered = options.filter(({ label }) => label.startsWith(word));
  if (!explicit && offered.some(({ label }) => label === word)) return null;
  return { from: pos - word.length, options: offered };
}
