// The box that a routing's ids or logits are typed, pasted or dropped into.

import { html, nothing, type TemplateResult } from "lit-html";
import { filePicker } from "../controls/file-picker.js";
import { perSession } from "../controls/per-session.js";
import { titleTerm } from "../controls/term.js";
import { segmented, textButton, textOf, unlessTyping } from "../controls/widgets.js";
import { showCount } from "../display/format.js";
import { marked, phrase, say, t } from "../engine/language.js";
import { wordNote } from "../engine/notes.js";
import type { RoutingProblem, TensorLike } from "../engine/types.js";
import type { Holds, RoutingReport } from "../generated/optiscope.js";
import { type Context, complaintAbout } from "../state/context.js";
import { holdsOf, openRouting, randomLogits, setInput, take } from "./intake.js";
import { stackControls } from "./stack.js";
import { equalNumbers, forScene, MOST_WRITTEN, sameNumbers, written } from "./tensors.js";

const HELP: Record<Holds, string> = {
  expert_idx: phrase("A row for each token, with the experts that it chose."),
  logits: phrase("A row for each token, with the router's score for each expert."),
};

const texts = new WeakMap<object, string>();
/** So that switching back loses nothing. What it made is known by its numbers, since a scene may be copied. */
const lastSwitch = perSession((): { from?: Holds; left?: TensorLike; made?: TensorLike } => ({}));

function textFor(tensor: TensorLike | undefined): string {
  if (typeof tensor !== "object") return "";
  if (!texts.has(tensor)) texts.set(tensor, written(tensor));
  return texts.get(tensor) ?? "";
}

/** New random input of about the present size. */
function draw(context: Context, routing: RoutingReport, holds: Holds, skew: number): void {
  const [tokens = 1, choices = 1] = routing.expert_idx.shape;
  const experts = Math.min(Math.max(routing.expert_num, choices), 256);
  const logits = randomLogits(Math.min(tokens, 4096), experts, skew ** (4 / experts));
  const best = (row: number[]) => [...row.keys()].sort((a, b) => (row[b] ?? 0) - (row[a] ?? 0)).slice(0, choices);
  context.glance({ pasted: undefined, pointed: undefined });
  setInput(context, holds, holds === "logits" ? logits : logits.map(best), "paste");
}

/** Whole numbers only change their meaning. Other logits give way to the ids that they choose. */
function switchTo(context: Context, routing: RoutingReport, holds: Holds): void {
  const { pasted } = context.view;
  const problem = context.draft.problem as RoutingProblem;
  const given = problem[holdsOf(problem)] as TensorLike;
  if (pasted?.fault) return void take(context, pasted.source, holds);
  if (holds === holdsOf(problem)) return;
  const same = sameNumbers(given, holds);
  const last = lastSwitch(context);
  const earlier = last.from === holds && last.made && equalNumbers(last.made, given) ? last.left : undefined;
  const next = earlier ?? same ?? forScene(routing.expert_idx);
  Object.assign(last, { from: holdsOf(problem), left: given, made: next });
  if (same && pasted) return void take(context, pasted.source, holds);
  context.glance({ pasted: undefined });
  setInput(context, holds, next, "paste");
}

export function routingInput(context: Context, problem: RoutingProblem, routing: RoutingReport): TemplateResult {
  const holds = holdsOf(problem);
  const { source, fault: unread, notes = [] } = context.view.pasted ?? {};
  const shown = context.shown.problem as RoutingProblem;
  const isTyped = typeof source === "string" && source.length < 8 * MOST_WRITTEN;
  const text = isTyped ? source : textFor(shown[holdsOf(shown)]);

  // A keystroke keeps the meaning of the numbers. A paste may change it.
  const typed = (event: InputEvent) => {
    const isKeystroke = !event.inputType?.startsWith("insertFrom") && (event.data?.length ?? 0) <= 1;
    take(context, textOf(event), isKeystroke ? holds : undefined, isKeystroke);
  };
  const transferred = (event: DragEvent | ClipboardEvent) => {
    const transfer = "dataTransfer" in event ? event.dataTransfer : event.clipboardData;
    const [file, text = ""] = [transfer?.files[0], transfer?.getData("text")];
    // A spreadsheet offers a picture of the cells as well as their text.
    const given = file && !file.type.startsWith("image/") ? file : text.length >= 8 * MOST_WRITTEN && text;
    if (file && event.type === "drop") event.preventDefault();
    if (!given) return;
    event.preventDefault();
    // The box is rewritten only while nobody is typing in it.
    (event.target as HTMLElement).blur();
    take(context, given);
  };

  const faulty = context.isFaulty(["problem", holds]);
  const lead = (path = "") => path.replace(/^[^[]*(?:\[(\d+)\].*)?$/, (_, row) => (row ? t`Row ${row}: ` : ""));
  // Claimed even while newer text hides it, or it would show over the picture.
  const refused = context.complaint(["problem", holds], lead(context.session.fault?.path));
  const [tokens = 0] = routing.expert_idx.shape;
  const count = showCount(tokens, "token");
  const origin = source instanceof File && !unread ? t`${count} from ${source.name}.` : t`${count}.`;
  const [evenly, skewed] = [
    textButton(t`evenly`, () => draw(context, routing, holds, 1)),
    textButton(t`skewed`, () => draw(context, routing, holds, 0.3)),
  ];
  const invitation = marked`Paste a printed tensor, or drop or ${html`<span>${t`choose`}</span>`} a .npy, CSV or JSON file. It never leaves this browser.`;
  const kinds = (Object.keys(HELP) as Holds[]).toReversed().map((name) => [name, name] as const);
  return html`<section class="routing-input" role="group" aria-label=${t`Input`} @dragover=${(event: Event) => event.preventDefault()} @drop=${transferred}>
    <div class="heading"><h2>${titleTerm("token logit", t`Input`)}</h2>${segmented(t`The input holds`, kinds, holds, (to) => switchTo(context, routing, to))}</div>
    <textarea class="ids" rows=${text || isTyped ? 8 : 2} spellcheck="false" wrap="off" aria-label=${holds} aria-invalid=${faulty || unread !== undefined}
      placeholder=${isTyped ? "" : t`Too many numbers to show here.`} .value=${unlessTyping(text)} @input=${typed} @paste=${transferred}></textarea>
    ${unread ? complaintAbout(unread, lead(unread.path)) : refused}
    <p class="help">${origin} ${say(HELP[holds])}</p>
    ${stackControls(context, problem)}
    ${notes.length ? html`<ul class="assumed">${notes.map((note) => html`<li>${wordNote(note)}</li>`)}</ul>` : nothing}
    ${filePicker(invitation, t`Routing file`, (file) => openRouting(context, file))}
    <p class="help">${marked`Draw at random: ${evenly} or ${skewed}`}</p>
  </section>`;
}
