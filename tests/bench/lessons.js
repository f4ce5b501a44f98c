// For each step of each lesson, the time from opening it until its last picture and its numbers are
// on screen, without the pauses of playback. Runs in the page.

import { check } from "./measure.js";

const ROUNDS = 3;
const SLOWEST_SHOWN = 4;

const nextFrame = () => new Promise(requestAnimationFrame);

async function timeStep(element, place) {
  // A step that has been visited would open where the reader left it.
  localStorage.clear();
  const began = performance.now();
  element.lesson = place;
  await element.ready;
  element.shadowRoot.querySelector(".choices button").click();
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
  steps.sort((a, b) => b.samples[0] - a.samples[0]);
  const shown = [...steps.slice(0, SLOWEST_SHOWN), steps[steps.length >> 1]];
  for (const { name, samples } of shown) while (samples.length < ROUNDS) samples.push(await timeStep(element, name));
  return shown.map(({ name, samples }, index) => {
    const [low, median, high] = samples.toSorted((a, b) => a - b);
    return { name: index < SLOWEST_SHOWN ? name : `the median of ${steps.length}`, low, median, high, samples };
  });
}
