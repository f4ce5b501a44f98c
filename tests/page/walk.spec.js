// A seeded random walk through the site. WALK_SEEDS and WALK_MOVES make it longer.

import { seeded } from "../support/numbers.js";
import { expect, test } from "./site.js";
import { expectTruth } from "./walk/checks.js";
import { move } from "./walk/moves.js";

const VIEWS = ["landscape", "network", "language", "experts", "routing", "sweep", "lessons"];
/** These have no tab of their own: the teacher's pages, a step with maths and terms, and a first visit's scene. */
const PAGES = ["lesson/build", "lesson/grade", "lesson/derivative/2", "start"];
const [FIRST_SEED, LAST_SEED = FIRST_SEED] = (process.env.WALK_SEEDS ?? "1").split("-").map(Number);
/** From each view. */
const MOVES = Number(process.env.WALK_MOVES ?? 5);
const MOVES_TO_A_CHECK = 10;

for (let seed = FIRST_SEED; seed <= LAST_SEED; seed++) {
  test(`walk ${seed} leaves no error, stale picture or stuck control @cpu`, async ({ page, site }) => {
    test.setTimeout(120_000 + 20_000 * MOVES);
    const [random, trail] = [seeded(seed), []];
    try {
      for (const view of [...VIEWS, ...PAGES]) {
        if (VIEWS.includes(view) && (await page.locator("nav").isHidden())) await page.locator("#menu").click();
        const tab = page.locator(
          `nav a[href="#${view.replace(/^lesson\/.*/, "lessons").replace("start", "landscape")}"]`,
        );
        await (VIEWS.includes(view) ? tab.click() : page.evaluate((view) => location.assign(`#${view}`), view));
        await expect(tab).toHaveAttribute("aria-current");
        trail.push(`open ${view}`);
        for (let made = 1; made <= MOVES; made++) {
          trail.push(await move(page, random));
          if (made % MOVES_TO_A_CHECK && made < MOVES) continue;
          await expectTruth(page);
          trail.push("(all was well)");
        }
      }
      await site.show({ problem: { kind: "surface", name: "booth" }, runs: [{ optimizer: "SGD" }] });
      await page.locator(".transport .forward").click();
      await expect(page.locator(".now input")).toHaveValue("1");
    } catch (error) {
      console.log(`Walk ${seed} ended at ${page.url()} after:\n  ${trail.slice(-2 * MOVES_TO_A_CHECK).join("\n  ")}`);
      throw error;
    }
  });
}
