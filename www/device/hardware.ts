// The devices that there are, why one is in use, and the traffic between them.

import { html, nothing, type TemplateResult } from "lit-html";
import { TARGET_NAMES } from "../controls/device.js";
import { showBytes, showCount } from "../display/format.js";
import { type AdapterDetails, type DeviceEntry, reasonFor } from "../engine/devices.js";
import { t } from "../engine/language.js";
import type { Counts } from "../generated/optiscope.js";
import { standingQuestion } from "./answers.js";
import { measurementsOf } from "./measurements.js";
import type { Scope } from "./scope.js";

const askDevices = standingQuestion<DeviceEntry[]>();
const askCounters = standingQuestion<Counts>();

function adapterWords({ vendor, architecture, description, software, max_buffer_bytes }: AdapterDetails): string[] {
  const name = description || `${vendor} ${architecture}`.trim();
  return [name, software ? t`software` : t`hardware`, t`buffers up to ${showBytes(max_buffer_bytes)}`];
}

export function hardware({ context, facts, measured }: Scope): TemplateResult {
  const { connection } = context.session;
  const devices = askDevices(context, [], () => connection.call("devices")).value ?? [];
  const counts = askCounters(context, [context.frame, measurementsOf(context).finished], () =>
    connection.call("counters"),
  ).value;
  const entry = ({ target, available, count, adapter }: DeviceEntry) => {
    const state = [available ? showCount(count, "device") : t`not available`, target === facts?.target && t`current`];
    const words = [...state, ...(adapter ? adapterWords(adapter) : [])];
    return html`<dt>${TARGET_NAMES[target]}</dt><dd title=${adapter?.features.join(", ") ?? nothing}>${words.filter(Boolean).join(", ")}</dd>`;
  };
  const moved =
    counts && t`${showBytes(counts.bytes_uploaded)} to the GPU and ${showBytes(counts.bytes_read)} back, on this page`;
  const dispatches = context.frame.runs[measured]?.dispatches;
  return html`<dl class="calls hardware">${devices.map(entry)}<dt>${t`Moved`}</dt><dd>${moved}</dd>
    ${dispatches ? html`<dt>${t`Latest step`}</dt><dd>${t`${dispatches} dispatches`}</dd>` : nothing}</dl>
    ${facts?.requested === "auto" ? html`<p class="help">${reasonFor(facts)}</p>` : nothing}`;
}
