// Timing another commit's build beside this one. Each runs the same benchmarks in a page of its own.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { serve } from "../support/server.js";
import { digits, quartiles, shown } from "./figures.js";

/** Lets one side work at a time. `yieldTurn` hands over to the other, and waits to be handed back to. */
function turns() {
  // The first in line is at work.
  const line = [];
  const take = () => new Promise((resolve) => line.push(resolve) === 1 && resolve());
  function release() {
    line.shift();
    line[0]?.();
  }
  function yieldTurn() {
    release();
    return take();
  }
  return { take, release, yieldTurn };
}

/** The rows of a table. The peers are in it too: they are the same on both sides, so they show the noise. */
export async function compareBuilds(benchmarks, origin, checkout, timesOf) {
  const other = await serve();
  for (const folder of ["dist", "www/generated"]) {
    for (const name of readdirSync(join(checkout, folder), { recursive: true })) {
      const file = join(checkout, folder, name);
      if (statSync(file).isFile()) other.pages.set(`/${folder}/${name}`, readFileSync(file));
    }
  }
  const rows = [["Work", "Of", "Other build", "This build", "As long (quartiles)"]];
  try {
    for (const benchmark of benchmarks) {
      const { take, release, yieldTurn } = turns();
      const side = async (at) => {
        await take();
        return timesOf(benchmark, at, yieldTurn).finally(release);
      };
      const [theirs, ours] = await Promise.all([other.origin, origin].map(side));
      for (const { name, median, samples = [median] } of ours) {
        const before = theirs.find((times) => times.name === name);
        if (!before) continue;
        const [low, middle, high] = quartiles(
          samples.map((ms, round) => ms / (before.samples?.[round] ?? before.median)),
        );
        const ratio = `${digits(middle)}× (${digits(low)} to ${digits(high)})`;
        rows.push([benchmark.title, name, shown(before.median), shown(median), ratio]);
      }
    }
  } finally {
    other.close();
  }
  return rows;
}
