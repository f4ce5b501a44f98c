// For the recorder: reads a scene and runs for it, and prints where each ends, with its script.

import { json } from "node:stream/consumers";
import { createEngine } from "../../dist/index.js";
import { recipeResult } from "./cases.js";

const { scene, runs } = await json(process.stdin);
const engine = await createEngine();
const results = [];
for (const run of runs) {
  const own = { ...scene, runs: [run] };
  try {
    const found = await recipeResult(engine, own);
    results.push({ found, script: await engine.exportScript(own, { framework: "torch" }) });
  } catch (error) {
    results.push({ refused: error.message });
  }
}
console.log(JSON.stringify(results));
