// A saved run on each device, and from one to the other.

import { expect, test } from "../support/engine.js";
import { expectClose } from "../support/numbers.js";

test("a saved run resumes exactly on its device, and closely on the CPU", async ({ engine, createEngine, device }) => {
  const model = { kind: "moe", experts: 3, hidden: [4], balance: "bias" };
  const problem = { kind: "network", data: { name: "iris" }, batch_size: 16, model };
  const unbroken = await engine.experiment({ version: 1, problem, runs: [{ optimizer: "NAdam", ema: { tau: 0.1 } }] });
  await unbroken.advance(4);
  const bytes = await unbroken.save();
  const all = [unbroken, await engine.resume(bytes), await (await createEngine({ device: "cpu" })).resume(bytes)];
  const [expected, same, onCpu] = await Promise.all(all.map((it) => it.advance(3).then(() => it.report())));
  expect([same.runs[0].device, onCpu.runs[0].device]).toEqual([device, "cpu"]);
  expect(same).toEqual(expected);
  expectClose([onCpu.runs[0].loss], [expected.runs[0].loss], () => 1e-4);
});
