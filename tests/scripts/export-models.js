// For the recorder: prints each model's files, and the engine's own loss, as JSON.

import { createEngine } from "../../dist/index.js";
import { MODELS, SEQUENCES, savedModel } from "./models.js";

const [engine, cases] = [await createEngine(), []];
for (const [id, settings] of Object.entries(MODELS)) {
  const { weights, ...rest } = await savedModel(engine, settings);
  cases.push({ id, ...rest, weights: Buffer.from(weights).toString("base64"), sequences: SEQUENCES });
}
console.log(JSON.stringify({ cases }));
