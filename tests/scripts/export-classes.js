// For the recorder: prints each case with its class, and the engine's own result, as JSON.

import { createEngine } from "../../dist/index.js";
import { CLASS_CASES, classResult } from "./classes.js";

const engine = await createEngine({ dtype: "f64" });
const exported = [];
for (const it of CLASS_CASES) {
  exported.push({ ...it, module: await engine.exportOptimizer(it.rule), found: await classResult(engine, it) });
}
console.log(JSON.stringify({ cases: exported }));
