// What must hold of the site once it has come to rest, whatever was done to it.

import { createEngine } from "../../../dist/index.js";
import { exactly } from "../../support/bits.js";
import { race } from "../../support/drive.js";
import { expect } from "../../support/test.js";

/** Runs in the page: every text, path, pixel and control's value that follows from the scene and the step. */
function everythingShown(element) {
  const hash = (text) => [...text].reduce((sum, it) => Math.imul(sum ^ it.charCodeAt(0), 0x01000193), 1);
  const shown = [];
  const look = (node, place) => {
    if (node instanceof Text && node.data.trim()) shown.push(`${place}: ${node.data.trim()}`);
    // These hold timings, or work that runs beside the figure's own, or only the lines that are scrolled to.
    if (
      !(node instanceof Element) ||
      node.matches(
        "style, dialog, .device-panel, .sweep, .sweep-controls > .help, .tuning, .of-instruments, .guide, .rule-code",
      )
    )
      return;
    const here = node.classList[0] ? `${place.split(" ").at(-1)} ${node.classList[0]}` : place;
    if (node.matches("canvas")) shown.push(`${here}: pixels ${hash(node.toDataURL())}`);
    if (node.matches("path")) shown.push(`${here}: path ${hash(node.getAttribute("d") ?? "")}`);
    if (node.matches("select, input")) shown.push(`${here}: ${node.ariaLabel} = ${node.value} ${node.checked}`);
    for (const child of node.childNodes) look(child, here);
  };
  for (const child of element.shadowRoot.children) look(child, "");
  // Checkpoints outlast a rewind, so their size depends on the way to the step. The results table has times too.
  const varies = /Checkpoints for rewinding|用于回退此运行的检查点|^results scroller: .*\d m?s\b/;
  return shown.filter((line) => !varies.test(line));
}

/** Runs in the page. The element frees its experiment when it is removed, and keeps only its scene and its view. */
async function recompute(element) {
  const [parent, next] = [element.parentNode, element.nextSibling];
  element.remove();
  await new Promise((resume) => setTimeout(resume, 30));
  parent.insertBefore(element, next);
}

/** Runs in the page. */
async function rest(element) {
  for (let round = 0; round < 3; round++) {
    await element.pause();
    await new Promise(requestAnimationFrame);
  }
}

/** Timing decides these results, by design. */
const mayVary = (scene) => /"deterministic":false|"performance"|"(on|off)line"/.test(JSON.stringify(scene));

async function expectFreshNumbers(element, engine) {
  const { scene, step, report } = await element.evaluate(async (it) => ({
    report: await it.report(),
    scene: it.scene,
    step: it.currentStep,
  }));
  expect(report.step).toBe(step);
  if (mayVary(scene)) return scene;
  const onCpu = (part) => ({ ...part, device: { ...part.device, device: "cpu" } });
  const fresh = await race(engine, { ...onCpu(scene), runs: scene.runs?.map(onCpu) }, step);
  expect(exactly(report), "the report").toEqual(exactly(fresh));
  return scene;
}

async function expectFreshPictures(element) {
  const before = await element.evaluate(everythingShown);
  expect(before.filter((line) => /\bundefined\b(?!$)|\[object |InternalError/.test(line))).toEqual([]);
  await element.evaluate(recompute);
  await element.evaluate(rest);
  await expect.poll(() => element.evaluate(everythingShown), "the pictures, drawn afresh").toEqual(before);
}

export async function expectTruth(page) {
  const element = page.locator("main > optiscope-playground");
  // Pointing and focus light things up, which a new drawing would not.
  await page.keyboard.press("Escape");
  await page.mouse.move(0, 0);
  await page.evaluate(() => document.activeElement.blur());
  await element.evaluate(rest);
  await expect(element.locator(":is(.stage, .rule-editor)[aria-busy=true], .notice.restart")).toHaveCount(0);
  const engine = await createEngine();
  // A recording has no numbers to compute.
  const shown = await element.evaluate((it) => it.scene);
  const scene = shown.problem.kind === "recording" ? shown : await expectFreshNumbers(element, engine);
  const againstTime = await element.locator('.curves option[value="time"]:checked').count();
  if (!mayVary(scene) && !againstTime) await expectFreshPictures(element);

  const addressed = async () => {
    const { hash } = new URL(page.url());
    return hash.startsWith("#v1.") && scene.problem.kind !== "recording" ? engine.fromLink(hash) : scene;
  };
  await expect.poll(addressed, "the address").toEqual(scene);
  await engine.dispose();
}
