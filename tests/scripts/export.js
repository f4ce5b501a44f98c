// For the recorder: prints each case's script, and the engine's own results, as JSON.

import { createEngine } from "../../dist/index.js";
import { CASES, engineResults } from "./cases.js";

const engine = await createEngine();
const exported = [];
for (const it of CASES) {
  const script = await engine.exportScript(it.scene, it.request);
  exported.push({ id: it.id, script, tolerance: it.tolerance, runs: await engineResults(engine, it) });
}
console.log(JSON.stringify({ cases: exported }));
