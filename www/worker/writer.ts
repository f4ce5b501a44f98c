// What a transformer's runs write, and make of a prompt. A text is written a little at each frame, so that
// training keeps most of the time.

import { type Fault, toFault } from "../engine/errors.js";
import { Owned } from "../engine/owned.js";
import type { ExperimentHandle, LanguageModelHandle, PromptView, RunPosition } from "../generated/optiscope.js";

/** The most runs whose texts are shown together. */
const MOST_RUNS = 4;
/** Of the time between frames, while playing. */
const WRITING_SHARE = 0.2;
/** For each frame, while nothing is training. */
const RESTING_MS = 100;

export interface WritingWants {
  prompt: string;
  temperature: unknown;
  length: number;
  layer: number;
  head: number;
}

export interface Sample {
  run: number;
  step: number;
  prompt: string;
  text: string;
}

export interface Writing {
  /** The latest that are whole. While playing, they are some steps old. */
  samples: Sample[];
  /** Of the selected run, at the step of the samples that are under way. */
  view?: PromptView;
  /** A prompt that cannot be used, and why. */
  refused?: { prompt: string; fault: Fault };
  /** Whether it needs more frames, though nothing is training. */
  isUnfinished: boolean;
}

interface Job {
  /** What was asked for, and the steps that the runs were at. */
  request: string;
  steps: string;
  samples: Sample[];
  finished: number;
}

export class Writer {
  readonly #models = new Map<number, Owned<LanguageModelHandle>>();
  #job: Job | undefined;
  #samples: Sample[] = [];
  #lastFrame = -Infinity;

  constructor(readonly experiment: Owned<ExperimentHandle>) {}

  async draw(run: number, positions: RunPosition[], wants: WritingWants, atRest: boolean): Promise<Writing> {
    const { prompt, temperature, length, layer, head } = wants;
    const first = Math.max(0, run - MOST_RUNS + 1);
    const runs = [...positions.keys()].slice(first, first + MOST_RUNS);
    const [request, steps] = [JSON.stringify([runs, prompt, temperature, length]), JSON.stringify(positions)];
    try {
      let job = this.#job;
      const isOutdated = job?.steps !== steps && (atRest || job?.finished === runs.length);
      if (job?.request !== request || isOutdated) {
        this.#job = undefined;
        for (const run of runs) await this.#begin(run, { prompt, temperature, length });
        const samples = runs.map((run) => ({ run, step: positions[run]?.step ?? 0, prompt, text: "" }));
        job = this.#job = { request, steps, samples, finished: 0 };
      }
      this.#write(
        job,
        atRest ? RESTING_MS : Math.min(RESTING_MS, WRITING_SHARE * (performance.now() - this.#lastFrame)),
      );
      const view = this.#models.get(run)?.use((model) => model.view(prompt, layer, head));
      return { samples: this.#samples, view, isUnfinished: atRest && job.finished < runs.length };
    } catch (error) {
      const fault = toFault(error);
      if (fault.kind === "DeviceError" || fault.kind === "InternalError") throw error;
      return { samples: this.#samples, refused: { prompt, fault }, isUnfinished: false };
    } finally {
      this.#lastFrame = performance.now();
    }
  }

  free(): void {
    for (const model of this.#models.values()) model.free();
  }

  async #begin(run: number, request: object): Promise<void> {
    const { experiment } = this;
    const create = (handle: ExperimentHandle) => new Owned(experiment.runtime, handle.languageModel({ run }), "model");
    const model = this.#models.get(run) ?? experiment.use(create);
    this.#models.set(run, model);
    model.use((handle) => handle.begin(request));
    await model.useAsync((handle) => experiment.use((of) => handle.load(of)));
  }

  #write(job: Job, allowed: number): void {
    const deadline = performance.now() + allowed;
    for (let sample = job.samples[job.finished]; sample; sample = job.samples[job.finished]) {
      const text = this.#models.get(sample.run)?.use((model) => model.write());
      if (text !== undefined) [sample.text, job.finished] = [text, job.finished + 1];
      else if (performance.now() > deadline) return;
    }
    this.#samples = job.samples;
  }
}
