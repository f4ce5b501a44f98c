// The benchmark's own workloads, on this machine's CPU and on its WebGPU adapter.

import { html, nothing } from "lit-html";
import { perSession } from "../../controls/per-session.js";
import { textButton } from "../../controls/widgets.js";
import { showNumber } from "../../display/format.js";
import { type Fault, describe as wordingOf } from "../../engine/errors.js";
import { phrase, say, t } from "../../engine/language.js";
import type { Connection } from "../../state/connection.js";
import type { Context } from "../../state/context.js";
import { Pool } from "../../state/pool.js";
import type { BenchmarkServices } from "../../worker/benchmark.js";
import { settle } from "../answers.js";
import type { Section } from "../section.js";
import { showTime } from "../words.js";

type Timed = Awaited<ReturnType<BenchmarkServices["timeWorkload"]>>;

interface Column {
  device: "cpu" | "webgpu";
  timings: Timed[];
  fault?: Fault;
}

interface Results {
  names: string[];
  columns: Column[];
  running: boolean;
}

/** Those of the engine's names for its workloads that have a translation. */
const WORKLOADS: string[] = [
  phrase("Adam, 1,000 weights"),
  phrase("Adam, 100,000 weights"),
  phrase("Adam, 4 million weights"),
  phrase("Memory limit for the same"),
  phrase("Product of 512 × 512 matrices"),
  phrase("Training step, 784-128-10"),
  phrase("Training step, 2-16-16-1"),
  phrase("Adam sweep, 256 × 256 × 200"),
];
const worded = (name: string) => (WORKLOADS.includes(name) ? say(name) : name);

const stateOf = perSession((): { results?: Results } => ({}));

async function measure(context: Context, results: Results, connection: Connection): Promise<void> {
  const { value: names = [], fault } = await settle(connection.call("workloadNames"));
  results.names = names;
  for (const column of results.columns) {
    column.fault = fault;
    while (results.running && context.session.active && !column.fault && column.timings.length < names.length) {
      const answer = await settle(connection.call("timeWorkload", column.timings.length, column.device));
      if (answer.value) column.timings.push(answer.value);
      column.fault = answer.fault;
      context.glance();
    }
  }
  results.running = false;
  context.glance();
}

function start(context: Context): void {
  const columns = (["cpu", "webgpu"] as const).map((device) => ({ device, timings: [] }));
  const results: Results = { names: [], columns, running: true };
  stateOf(context).results = results;
  // Playing would share the machine with what is being timed.
  context.player.pause();
  context.glance();
  Pool.of(context.session.connection).withWorker(0, (connection) => measure(context, results, connection));
}

function cell(timed: Timed | undefined): unknown {
  if (!timed) return html`<td></td>`;
  const { milliseconds, gigabytes_per_second: bytes, gigaflops } = timed;
  const rate = bytes ? `${showNumber(bytes, 2)} GB/s` : gigaflops ? `${showNumber(gigaflops, 2)} GFLOP/s` : "";
  return html`<td title=${t`Quartiles: ${showTime(milliseconds[0])} to ${showTime(milliseconds[2])}`}>
    ${showTime(milliseconds[1])}${rate ? html`<br /><small>${rate}</small>` : nothing}</td>`;
}

function table({ names, columns }: Results): unknown {
  const software = columns[1]?.timings[0]?.device.adapter?.software;
  const shown = columns.filter(({ fault, timings }) => !fault || timings.length);
  const heading = ({ device }: Column) => (device === "cpu" ? "CPU" : software ? t`WebGPU (software)` : "WebGPU");
  return html`<table class="effects" aria-label=${t`Benchmark`}>
      <thead><tr><td></td>${shown.map((column) => html`<th scope="col">${heading(column)}</th>`)}</tr></thead>
      <tbody>${names.map((name, row) => html`<tr><th scope="row">${worded(name)}</th>${shown.map(({ timings }) => cell(timings[row]))}</tr>`)}</tbody>
    </table>
    ${software ? html`<p class="help">${t`This adapter is emulated on the CPU, so its times say nothing about GPUs.`}</p>` : nothing}
    ${columns.map(({ fault }) => (fault ? html`<p class="help">${fault.code === "no_webgpu" && !fault.args[0]?.[1] ? t`There is no WebGPU adapter here.` : wordingOf(fault)}</p>` : nothing))}`;
}

export const section: Section = {
  group: "benchmark",
  view(context) {
    const { results } = stateOf(context);
    const stop = () => {
      if (results) results.running = false;
      context.glance();
    };
    return html`<p class="help">${t`Median times of the same kernels on one CPU thread and on WebGPU, in f32 with default settings.`}</p>
      ${results?.running ? textButton(t`Stop the benchmark`, stop) : textButton(t`Run the benchmark`, () => start(context))}
      ${results?.names.length ? table(results) : nothing}`;
  },
};
