// Reshaping a network problem so that its parts still fit.

import { perSession } from "../controls/per-session.js";
import { labelOf, retuned } from "../controls/run-edits.js";
import { switchPart } from "../controls/switching.js";
import { t } from "../engine/language.js";
import { withValue } from "../engine/paths.js";
import type { NetworkProblem, Run } from "../engine/types.js";
import type { Context } from "../state/context.js";

type Model = NetworkProblem["model"];

const OPTIONS_OF: Record<string, string[]> = {
  mlp: ["hidden", "activation", "layer_norm", "init", "mup", "mup_base_width"],
  moe: ["hidden", "activation", "init"],
  cnn: ["channels", "hidden", "activation", "layer_norm", "init"],
};

const FIRST_SHAPES: Record<string, Model> = {
  mlp: { hidden: [32] },
  moe: { hidden: [16] },
  cnn: { channels: [8], hidden: [] },
};

const lastRetuning = perSession((): { before?: readonly Run[]; after?: readonly Run[] } => ({}));

export const optionsOfKind = (kind: string): string[] => OPTIONS_OF[kind] ?? ["init"];

/** The model as another kind, with only the settings that the kind has. */
function asKind(model: Model, kind: string): Model {
  const belongs = (name: string) => (kind === model.kind ? name !== "weights" : optionsOfKind(kind).includes(name));
  const kept = Object.entries(model).filter(([name]) => belongs(name));
  return { ...Object.fromEntries(kept), ...(kind !== model.kind && FIRST_SHAPES[kind]), kind } as Model;
}

/** Parameter groups name the old model's tensors, so they go with it, as do runs' own settings for it. */
export function setKind(context: Context, problem: NetworkProblem, kind: string): void {
  const runs = context.draft.runs?.map(({ groups: _groups, ...run }) =>
    run.problem ? withValue(run, ["problem", "model"], undefined) : run,
  );
  const fresh = { ...context.draft, problem: { ...problem, model: asKind(problem.model, kind) }, runs };
  switchPart(context, [], [problem.model.kind ?? "mlp", kind], fresh);
}

/** Moves to other data, with a model that can take it and rates that suit it. */
export function setData(context: Context, data: NetworkProblem["data"], pictures = false): void {
  const scene = context.session.draft;
  if (scene?.problem.kind !== "network") return;
  context.view.tableFault = undefined;
  if (!("name" in data)) context.view.ownData = data;
  const problem = withData(scene.problem, data, pictures);
  const runs = retuned(context.catalog, scene, problem);
  Object.assign(lastRetuning(context), { before: scene.runs, after: runs });
  context.edit([], { ...scene, problem, runs });
}

/** A sentence for each rate that the last change of data moved, until the runs are next edited. */
export function ratesChangedFor(context: Context): string[] {
  const { before, after = [] } = lastRetuning(context);
  return (context.draft.runs === after ? after : []).flatMap((run, index) => {
    const [from, to] = [before?.[index]?.options?.lr, run.options?.lr];
    return from === to ? [] : [t`To suit this target, the lr of ${labelOf(run)} went from ${from} to ${to}.`];
  });
}

function withData(problem: NetworkProblem, data: NetworkProblem["data"], pictures: boolean): NetworkProblem {
  const { kind = "mlp" } = problem.model;
  const { loss: _loss, ...rest } = problem;
  return {
    ...rest,
    data,
    model: asKind(problem.model, kind === "logistic" ? "linear" : kind === "cnn" && !pictures ? "mlp" : kind),
  };
}
