// For each step of each lesson, the time from opening it until its last picture and its numbers are
// on screen, without the pauses of playback. Runs in the page.

import { quartiles } from "./figures.js";
import { check } from "./measure.js";

const ROUNDS = 3;
const SLOWEST_SHOWN = 4;

const nextFrame = () => new Promise(requestAnimationFrame);

async function timeStep(element, place) {
  // A step that has been visited would open where the reader left it.
  localStorage.clear();
  await globalThis.yieldTurn?.();
  const began = performance.now();
  element.lesson = place;
  await element.ready;
  element.shadowRoot.querySelector(".choices button")?.click();
  await element.step(element.scene.steps ?? 0);
  while (element.shadowRoot.querySelector('.guide[aria-busy="true"]')) await nextFrame();
  check(!element.shadowRoot.querySelector(".complaint"), `${place} has a complaint`);
  return performance.now() - began;
}

export async function measure() {
  await import("/dist/element.js");
  const element = document.body.appendChild(document.createElement("optiscope-playground"));
  const steps = [];
  for (const { id } of element.constructor.lessons) {
    const lesson = await (await fetch(`/dist/data/lesson-${id}.json`)).json();
    for (const index of lesson.steps.keys()) {
      const place = `${id}/${index + 1}`;
      steps.push({ name: place, samples: [await timeStep(element, place)] });
    }
  }
  // In the lessons' order, so that two builds can be compared step by step.
  const all = { name: `the median of ${steps.length}`, samples: steps.map(({ samples }) => samples[0]) };
  const slowest = steps.toSorted((a, b) => b.samples[0] - a.samples[0]).slice(0, SLOWEST_SHOWN);
  for (const { name, samples } of slowest) while (samples.length < ROUNDS) samples.push(await timeStep(element, name));
  return [...slowest, all].map(({ name, samples }) => {
    const [low, median, high] = quartiles(samples);
    return { name, low, median, high, samples };
  });
}
