// What the page says about a run that has diverged.

import { expect, test } from "./site.js";

const sgd = (lr, more) => ({ optimizer: "SGD", options: { lr }, ...more });
const why = (site, index) => site.run(index).getByRole("status");

test("a bound on lr is given only where it holds @cpu", async ({ site }) => {
  // On Beale's function 0.03 converges, though it is four times 2 ÷ the curvature at the start.
  await site.show({ problem: { kind: "surface", name: "beale" }, runs: [sgd(0.05), sgd(0.03)] }, 500);
  await expect(why(site, 0)).toContainText("Try a lower lr");
  await expect(why(site, 0)).not.toContainText("needs");
  await expect(why(site, 1)).toHaveCount(0);

  // The curvature is 3, so plain descent needs lr below 2/3. Momentum and weight decay move that.
  const others = [{ momentum: 0.5 }, { weight_decay: 9 }, { maximize: true }];
  const runs = [sgd(2), ...others.map((options) => ({ optimizer: "SGD", options: { lr: 2, ...options } }))];
  await site.show({ problem: { kind: "surface", formula: "1.5x^2 + y^2" }, runs }, 200);
  await expect(why(site, 0)).toContainText("needs lr below 0.666.");
  for (const index of [1, 2]) await expect(why(site, index)).toHaveText(/Try a lower lr, or clip the gradient\.$/);
  await expect(why(site, 3)).toContainText("With maximize on");
});

test("a divergence after a change names the change @cpu", async ({ site }) => {
  const changes = (lr) => [
    { step: 10, options: { lr } },
    { step: 400, options: { momentum: 0.5 } },
  ];
  const problem = { kind: "surface", formula: "x^2 + y^2" };
  await site.show({ problem, runs: [sgd(0.1, { changes: changes(5) })] }, 100);
  await expect(why(site, 0)).toHaveText(/^After step 10, lr was changed to 5\. Diverged at .* needs lr below 1\.$/);

  const network = { kind: "network", data: { name: "iris" }, model: { kind: "mlp", hidden: [4] } };
  await site.show({ problem: network, runs: [sgd(0.1, { changes: changes(1e35) })] }, 20);
  await expect(why(site, 0)).toHaveText(/^After step 10, lr was changed to 1e\+?35\. Diverged at step 11/);
});
