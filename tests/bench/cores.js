// The character model's steps through the element, with every core and with one. Runs in the page.

import { exactly } from "../support/bits.js";
import { check, interleaved } from "./measure.js";

const STEPS = 200;
const model = {
  kind: "transformer",
  hidden_size: 64,
  intermediate_size: 128,
  num_hidden_layers: 2,
  num_attention_heads: 4,
};
const problem = { kind: "network", data: { name: "shakespeare" }, context: 32, batch_size: 16, model };
const adamw = (lr) => ({ optimizer: "AdamW", options: { lr } });
const COMPARISONS = { runs: { runs: [adamw(0.003), adamw(0.001)] }, seeds: { runs: [adamw(0.003)], seeds: 2 } };

/** An element with all its panels, in a frame of its own whose browser says that it has so many `cores`. */
async function elementWith(cores, scene) {
  const frame = document.createElement("iframe");
  frame.style = "position: fixed; inset: 0; width: 100%; height: 100%; border: 0";
  frame.srcdoc = `<script>Object.defineProperty(navigator, "hardwareConcurrency", { value: ${cores} })</script>
    <script type="module" src="/dist/element.js"></script>
    <optiscope-playground scene='${JSON.stringify(scene)}'></optiscope-playground>`;
  await new Promise((onload) => document.body.append(Object.assign(frame, { onload })));
  await frame.contentWindow.customElements.whenDefined("optiscope-playground");
  return frame.contentDocument.querySelector("optiscope-playground");
}

/** A call lasts until the element is at rest, so it includes the frames on the way, the test split and the written text. */
export async function measure(_engine, compared) {
  const scene = { version: 1, steps: 10_000, problem, device: { device: "cpu" }, ...COMPARISONS[compared] };
  const [all, one] = [await elementWith(navigator.hardwareConcurrency, scene), await elementWith(1, scene)];
  const bitsOf = async (element) => JSON.stringify(exactly(await element.step(STEPS).then(() => element.report())));
  check((await bitsOf(all)) === (await bitsOf(one)), "the bits depend on the number of cores");
  const peers = { "every core": () => all.step(STEPS), "one core": () => one.step(STEPS) };
  return interleaved(peers, { rounds: 5, warmUps: 0 });
}
