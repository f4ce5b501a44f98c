// `npm run bench`: checks results, then times peers interleaved, in one Chromium run. It ends with
// the table for docs/performance.md. Arguments, such as `network`, pick modules by their names.
// With `--against FOLDER`, a built checkout of another commit, it times that build beside this one instead.

import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { chromium } from "@playwright/test";
import { launchOptions } from "../support/chromium.js";
import { serve } from "../support/server.js";
import { compareBuilds } from "./against.js";
import { BENCHMARKS } from "./benchmarks.js";
import { digits, quartiles, shown } from "./figures.js";
import { offerTorch } from "./peers/torch.js";

/** The ratio is taken within each round, so that a busy moment slows both sides of it. */
function rowOf({ work, ours, against, faster }, times) {
  const byMedian = times.toSorted((a, b) => a.median - b.median);
  const own = byMedian.findLast(({ name }) => ours?.includes(name) ?? !against.includes(name));
  const peer = byMedian.find(({ name }) => against.includes(name));
  const ratios = own.samples.map((ms, round) => (faster ? peer.samples[round] / ms : ms / peer.samples[round]));
  const [low, median, high] = quartiles(ratios);
  return [
    work,
    `${ours ? "" : `${own.name} `}${shown(own.median)}`,
    `${peer.name === "Optiscope" ? "as above," : peer.name} ${shown(peer.median)}`,
    `${digits(median)}× as ${faster ? "fast" : "long"} (${digits(low)} to ${digits(high)})`,
  ];
}

function markdown(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const line = (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  const rule = widths.map((width) => "-".repeat(width));
  return rows.toSpliced(1, 0, rule).map(line).join("\n");
}

async function measureInPage([module, argument]) {
  const { createEngine } = await import("/dist/index.js");
  const { measure } = await import(`/tests/bench/${module}`);
  const engine = await createEngine({ device: "cpu" });
  return measure(engine, argument).finally(() => engine.dispose());
}

/** A page each, so that none inherits another's garbage. */
async function timesOf({ module, argument }, origin, yieldTurn) {
  const page = await browser.newPage();
  if (yieldTurn) await page.exposeFunction("yieldTurn", yieldTurn);
  await offerTorch(page);
  await page.goto(`${origin}/blank.html`);
  return page.evaluate(measureInPage, [module, argument]).finally(() => page.close());
}

async function againstPeers(benchmarks, origin) {
  const rows = [["Work", "Optiscope", "Against", "Ratio (quartiles)"]];
  for (const benchmark of benchmarks) {
    const { title, remark, ratios = [] } = benchmark;
    const times = await timesOf(benchmark, origin);
    console.log(`\n${title}`);
    for (const { name, low, median, high } of times)
      console.log(
        `  ${name.padEnd(28)}${`${shown(median)} (${shown(low)} to ${shown(high)})`.padEnd(36)}${remark?.(median) ?? ""}`,
      );
    const wasTimed = ({ against }) => times.some(({ name }) => against.includes(name));
    rows.push(...ratios.filter(wasTimed).map((ratio) => rowOf(ratio, times)));
  }
  return rows;
}

const { values, positionals: names } = parseArgs({ allowPositionals: true, options: { against: { type: "string" } } });
const chosen = BENCHMARKS.filter(({ module }) => !names.length || names.some((name) => module.includes(name)));
const server = await serve();
const browser = await chromium.launch(launchOptions({ webgpu: false }));
try {
  const timed = chosen.filter(({ driven }) => !driven);
  for (const { title, module } of chosen.filter(({ driven }) => driven && !values.against)) {
    const { drive } = await import(`./${module}`);
    console.log(`\n${title}\n\n${markdown(await drive(browser, server.origin))}`);
  }
  const rows = values.against
    ? await compareBuilds(timed, server.origin, values.against, timesOf)
    : await againstPeers(timed, server.origin);
  console.log(`\nChromium ${browser.version()}, on an ${cpus()[0]?.model.trim()}.\n\n${markdown(rows)}`);
} finally {
  await browser.close();
  server.close();
}
