// `engine.compareRules`, on the mistakes that people make when they write Adam.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";

const ADAM = `def step(p, g, s, t, lr=1e-3, b1=0.9, b2=0.999, eps=1e-8):
    s.first = b1 * s.first + (1 - b1) * g
    s.v = b2 * s.v + (1 - b2) * g**2
    m_hat = s.first / (1 - b1**t)
    v_hat = s.v / (1 - b2**t)
    return p - lr * m_hat / (v_hat.sqrt() + eps)
`;
const engine = await createEngine();
const withAdam = (source, problem, options) =>
  engine.compareRules({ rule: { source }, reference: { optimizer: "Adam", options }, problem });

for (const problem of ["network", "surface"]) {
  test(`the paper's Adam agrees with PyTorch's on a ${problem}, under any names`, async () => {
    expect(await withAdam(ADAM, problem)).toEqual({
      steps: 100,
      weights: null,
      buffer: null,
      pairs: [
        ["first", "exp_avg"],
        ["v", "exp_avg_sq"],
      ],
      unpaired: [],
    });
  });

  test(`each usual mistake is found at its first step, in its buffer, on a ${problem}`, async () => {
    const mistakes = [
      ["(v_hat.sqrt() + eps)", "(v_hat + eps).sqrt()", 1, undefined],
      ["s.v / (1 - b2**t)", "s.v", 1, undefined],
      ["b1**t", "b1", 2, undefined],
      ["g**2", "g.abs()", 1, ["v", "exp_avg_sq"]],
      ["b2 * s.v", "b1 * s.v", 2, ["v", "exp_avg_sq"]],
      ["b1 * s.first", "s.first", 2, ["first", "exp_avg"]],
      ["p - lr", "p - (lr if t < 70 else 0.5 * lr)", 70, undefined],
    ];
    for (const [right, wrong, step, names] of mistakes) {
      const { weights, buffer } = await withAdam(ADAM.replace(right, wrong), problem);
      expect([weights?.step, buffer?.step, buffer?.names], wrong).toEqual([step, names && step, names]);
    }
  });
}

test("the values that part are those of the two rules", async () => {
  const { buffer } = await withAdam(ADAM.replace("(1 - b2) * g**2", "g**2"));
  expect(buffer.values[0] / buffer.values[1]).toBeCloseTo(1000, 8);
});

test("state that is kept another way is told apart from steps that differ", async () => {
  const scaled = ADAM.replace("(1 - b2) * g**2", "g**2").replace("v_hat = s.v", "v_hat = (1 - b2) * s.v");
  expect(await withAdam(scaled)).toMatchObject({ weights: null, buffer: { step: 1, names: ["v", "exp_avg_sq"] } });
  const plain = await withAdam("def step(p, g, s, t): return p - 1e-3 * g");
  expect(plain).toMatchObject({ weights: { step: 1 }, buffer: null, unpaired: ["exp_avg", "exp_avg_sq"] });
  expect((await withAdam(ADAM, "network", { amsgrad: true })).weights).not.toBeNull();
});

test("a value that is not finite parts from one that is", async () => {
  const { weights } = await withAdam(ADAM.replace("v_hat.sqrt()", "(v_hat if t < 3 else -v_hat).sqrt()"));
  expect([weights.step, weights.values[0]]).toEqual([3, NaN]);
});

test("a copy of each built-in rule agrees with it, and with no other", async () => {
  const { optimizers } = await engine.catalog();
  for (const problem of ["network", "surface"]) {
    for (const { name: optimizer, dialects } of optimizers) {
      const [{ dialect, surface_only }] = dialects;
      if (surface_only && problem === "network") continue;
      const options = { lr: 0.01 };
      const rule = { source: await engine.ruleSource({ optimizer }), dialect, options };
      const against = (reference) => engine.compareRules({ rule, reference: { ...reference, options }, problem });
      expect(await against({ optimizer }), optimizer).toMatchObject({ weights: null, buffer: null, unpaired: [] });
      expect((await against({ optimizer: optimizer === "Lion" ? "SGD" : "Lion" })).weights, optimizer).not.toBeNull();
    }
  }
});

test("a mistake in the request names its field", async () => {
  await expect(withAdam(ADAM.replace("b1**t", "b1**n"))).rejects.toMatchObject({ path: "rule.source", line: 4 });
  await expect(withAdam(ADAM, "network", { lr: -1 })).rejects.toMatchObject({ path: "reference.options.lr" });
  await expect(withAdam(ADAM, "routing")).rejects.toMatchObject({ path: "problem" });
});
