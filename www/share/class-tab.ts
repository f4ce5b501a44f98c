// A run's rule as a PyTorch optimizer class.

import { html, nothing, type TemplateResult } from "lit-html";
import { DIALECT_NAMES, haveSameRule, ruleNameOf } from "../controls/run-edits.js";
import { menu } from "../controls/widgets.js";
import { t } from "../engine/language.js";
import type { RuleChoice, Scene } from "../engine/types.js";
import type { Session } from "../state/session.js";
import { type Dialog, messageOf } from "./dialog.js";
import { download } from "./files.js";

/** Each rule of the scene once, with the reader's own first. */
function rulesOf({ runs = [] }: Scene): RuleChoice[] {
  const named = runs.flatMap((run) => [run, ...(run.groups ?? [])]).filter((it) => it.source ?? it.optimizer);
  const distinct = named.filter((rule, index) => named.findIndex((other) => haveSameRule(other, rule)) === index);
  return distinct.sort((one, other) => Number(one.source == null) - Number(other.source == null));
}

function titleOf(rule: RuleChoice & { label?: string }): string {
  if (rule.source != null) return t`${rule.label ?? ruleNameOf(rule)} (own rule)`;
  return ruleNameOf(rule) + (rule.dialect === "mindspore" ? ` (${DIALECT_NAMES.mindspore})` : "");
}

export function classTab(dialog: Dialog, scene: Scene, session: Session): () => TemplateResult {
  const rules = rulesOf(scene);
  const written = new Map<number, string | Error | undefined>();
  let chosen = 0;
  const ask = async (index: number) => {
    const { optimizer, source, dialect } = rules[index] ?? {};
    written.set(index, undefined);
    const request = session.connection.call("exportOptimizer", { optimizer, source, dialect });
    written.set(index, await request.catch((error: unknown) => error as Error));
    dialog.redraw();
  };
  const choose = (index: number) => {
    chosen = index;
    dialog.redraw();
  };
  const outcome = (code: string | Error | undefined) => {
    if (code === undefined) return html`<pre class="help">${t`Writing the class…`}</pre>`;
    if (typeof code !== "string") return html`<p class="complaint" role="alert">${messageOf(code)}</p>`;
    const save = () => download("optiscope_optimizer.py", new Blob([code], { type: "text/x-python" }));
    return html`<pre tabindex="0" role="region" aria-label=${t`Optimizer class`}>${code}</pre>
      <div class="actions">${dialog.button(t`Save class`, save)}${dialog.copyButton(t`Copy class`, code)}</div>`;
  };
  return () => {
    if (!written.has(chosen)) ask(chosen);
    const choices = rules.map((rule, index) => [index, titleOf(rule)] as const);
    return html`<p class="help">${t`The rule as a torch.optim.Optimizer for your own project. It needs only PyTorch.`}</p>
      ${rules.length > 1 ? html`<div class="choices">${menu(t`Rule to export`, choices, chosen, choose)}</div>` : nothing}
      ${outcome(written.get(chosen))}`;
  };
}
