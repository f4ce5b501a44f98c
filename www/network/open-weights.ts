// Opening a safetensors file or a transformer's config.json, and what the controls say of given weights.

import { html, nothing } from "lit-html";
import { perSession } from "../controls/per-session.js";
import { textButton } from "../controls/widgets.js";
import { showCount } from "../display/format.js";
import { failure, fromFault } from "../engine/errors.js";
import { t } from "../engine/language.js";
import type { NetworkProblem } from "../engine/types.js";
import { LANGUAGE_SCENE } from "../language/opening-scene.js";
import { Connection } from "../state/connection.js";
import type { Context, Markup } from "../state/context.js";
import { forgetRefusal, store, stored } from "../state/storage.js";

type Model = NetworkProblem["model"];

const WEIGHTS = ["problem", "model", "weights"];
/** Faults that another file or other data can mend. A config with any other is refused, as it may have no control. */
const CAN_BE_MENDED = /^problem\.model\.(weights|characters|vocab_size)/;
/** The saved run that was opened last is in the browser's storage under this key. A tab that has opened one notes it too. */
const SAVED_RUN = "optiscope.saved-run";

/** It is an edit, so that a file that does not fit yet waits in the controls for the one that it goes with. */
async function changeModel(context: Context, isTransformer: boolean, change: (model: Model) => Model): Promise<void> {
  const { session, player } = context;
  const modelNow = () => (session.draft?.problem as Partial<NetworkProblem> | undefined)?.model;
  if (isTransformer && !(context.editable("network") && modelNow()?.kind === "transformer"))
    await session.listener.open(LANGUAGE_SCENE);
  const model = modelNow();
  if (!model || !context.editable("network")) throw failure("weights_need_a_model");
  player.seek(0);
  session.edit(["problem", "model"], change(model));
  await session.settled();
  const { fault } = session;
  if (!fault?.path.startsWith("problem.model") || CAN_BE_MENDED.test(fault.path)) return;
  session.edit(["problem", "model"], model);
  await session.settled();
  throw fromFault(fault);
}

export const openConfig = (context: Context, config: object): Promise<void> =>
  changeModel(context, true, ({ weights }) => ({ ...config, kind: "transformer", ...(weights && { weights }) }));

/** Whether the Worker has been given the figure's saved run, and the last failure of a Worker before that. */
const given = perSession((): { despite?: unknown; isGiven?: boolean } => ({}));
const noteGiven = (context: Context) =>
  Object.assign(given(context), { isGiven: true, despite: Connection.lastFailure });

export async function openSafetensors(context: Context, file: Blob): Promise<void> {
  const { session, player } = context;
  const opened = await session.connection.call("openSafetensors", session.figure, file);
  if ("tensors" in opened) {
    const isTransformer = "model.embed_tokens.weight" in opened.tensors;
    return changeModel(context, isTransformer, (model) => ({ ...model, weights: opened.tensors }));
  }
  noteGiven(context);
  await session.listener.open(opened.scene);
  player.seek(opened.step);
  await keepSavedRun(file);
}

/** Without it a reload would train up to the same numbers again, so a refusal loses nothing but time. */
async function keepSavedRun(file: Blob): Promise<void> {
  try {
    sessionStorage.setItem(SAVED_RUN, "stored");
    // A file's own handle would fail once the file has been moved.
    await store(SAVED_RUN, new Blob([await file.arrayBuffer()]));
  } catch {}
  forgetRefusal(SAVED_RUN);
}

/** Gives the Worker the saved run again, after a reload or when it has been replaced. */
async function recallSavedRun(context: Context): Promise<void> {
  const [{ session }, { isGiven, despite }] = [context, given(context)];
  if (isGiven && despite === Connection.lastFailure) return;
  noteGiven(context);
  const file = sessionStorage.getItem(SAVED_RUN) && (await stored(SAVED_RUN));
  if (!(file instanceof Blob)) return;
  await session.connection.call("openSafetensors", session.figure, file);
  session.refresh();
}

function complaintAboutTensor(context: Context): Markup {
  const { code, path = "" } = context.session.fault ?? {};
  const name = path.slice(`${WEIGHTS.join(".")}.`.length);
  const complaint = context.complaint(WEIGHTS, name && `${name}: `);
  // The engine's message lists every tensor, which would fill the column.
  return complaint !== nothing && code === "unknown_key"
    ? html`<p class="complaint" role="alert">${t`The model has no tensor called ${name}.`}</p>`
    : complaint;
}

/** Make it before the model's own controls, so that a complaint about a tensor comes with its name. */
export function givenWeights(context: Context, { weights }: Model): Markup {
  recallSavedRun(context).catch(() => {});
  if (!weights) return nothing;
  const [count, all] = [Object.keys(weights).length, context.frame.training?.summary?.tensors.length ?? 0];
  const advice =
    "model.embed_tokens.weight" in weights
      ? t`Open the config.json that goes with these weights, or change the model to fit them.`
      : t`Change the model to fit these weights, or remove them.`;
  const summary =
    count < all
      ? t`Only ${showCount(count)} of the model's ${showCount(all)} tensors start from given values. The rest are drawn from the seed.`
      : t`Every run starts from these ${showCount(count)} given tensors.`;
  return html`<section role="group" aria-label=${t`Given weights`}>
    <div class="heading"><h2>${t`Given weights`}</h2>${textButton(t`Remove`, () => context.edit(WEIGHTS, undefined))}</div>
    ${complaintAboutTensor(context)}
    <p class="help">${context.isFaulty(WEIGHTS) ? advice : context.session.fault ? nothing : summary}</p>
  </section>`;
}
