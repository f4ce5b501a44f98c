// Everything that the page shows of a network's training.

import { failure } from "../engine/errors.js";
import { reportOf } from "../engine/experiment.js";
import type { Owned } from "../engine/owned.js";
import { nextTask } from "../engine/travel.js";
import type { Scene } from "../engine/types.js";
import type { ExperimentHandle, NetworkSummary, RunReport, Spectra } from "../generated/optiscope.js";
import type { Pair, Plane, Prediction, Training, Wants } from "./protocol.js";
import { Spread } from "./spread.js";
import { Writer } from "./writer.js";

/** The most runs whose predictions are shown side by side. */
const MOST_PICTURES = 6;
/** Multiplications that a frame may spend on one decision boundary. */
const BOUNDARY_WORK = 2e7;
/** Singular values are drawn down to this share of the largest, under which rounding soon takes over. */
const LEAST_SHARE = 1e-4;
/** How many times the usual patience a frame has for a step that is under way. */
const PATIENCE_WITHIN_STEP = 2;

/** A square grid over the inputs of a 2-D set. */
function planeOf({ features, train, test, most_work }: NetworkSummary): (Plane & { inputs: Float32Array }) | undefined {
  if (features !== 2) return undefined;
  const reach = 1.08 * Math.max(1e-6, ...train.x.map(Math.abs), ...test.x.map(Math.abs));
  const side = Math.max(8, Math.min(56, Math.floor(Math.sqrt(BOUNDARY_WORK / most_work))));
  const at = (cell: number) => reach * ((2 * (cell + 0.5)) / side - 1);
  const point = (cell: number): Pair => [at(cell % side), -at(Math.floor(cell / side))];
  return {
    reach,
    side,
    inputs: Float32Array.from({ length: 2 * side * side }, (_, index) => point(index >> 1)[index & 1] ?? 0),
  };
}

/** Lives as long as its experiment. */
export class TrainingPainter {
  /** These three are of the run that was last opened up, since each may have a problem of its own. */
  #run: number | undefined;
  #summary!: NetworkSummary;
  #plane: ReturnType<typeof planeOf>;
  #summarySent = false;
  readonly #writer: Writer;
  /** Pointing at a picture asks for a frame too, and must not run a large model again. They go by run. */
  #predictions = new Map<number, Prediction & { step: number | undefined }>();
  #spectra: { key: string; spectra: Spectra | undefined } | undefined;
  #tested: { key: string; runs: RunReport[] } | undefined;

  readonly #spread: Spread;
  /** The run that the last request showed the tensors of, and the step that it was for. */
  #opened = 0;
  #target = 0;
  #checkpoint: number | undefined;

  constructor(
    readonly experiment: Owned<ExperimentHandle>,
    scene: Scene,
  ) {
    experiment.use((handle) => handle.sliceSteps());
    this.#writer = new Writer(experiment);
    this.#spread = new Spread(experiment, scene);
  }

  free(): void {
    this.#writer.free();
    this.#spread.free();
  }

  /**
   * Goes towards `step` for about `patience` ms. Within a slow step there is no frame to give, so it fails as
   * `aborted`, which lets the page ask for something else. Asked again, it carries on. A frame that would need a
   * long replay stops at the checkpoint that the replay sets out from.
   */
  async travel(step: number, patience: number, wants: Wants | undefined): Promise<void> {
    this.#target = step;
    if (wants) {
      if (wants.run !== this.#opened) this.#spread.abandonStage();
      this.#opened = wants.run;
      this.experiment.use((handle) => handle.openRun(wants.run));
      this.experiment.use((handle) => handle.prepareSpectra(wants.spectraSize && wants.run));
      if (this.experiment.use((handle) => handle.needsPreview(step))) return this.#preview(step);
    }
    const began = performance.now();
    // A step that has kept the page waiting is shown as soon as it ends.
    const deadline = this.experiment.use((handle) => handle.isMidway()) && patience < Infinity ? 0 : began + patience;
    const breathe = async () => {
      await nextTask();
      if (performance.now() - began > PATIENCE_WITHIN_STEP * patience)
        throw failure("aborted", "", { step: String(step) });
    };
    this.#spread.patience = patience;
    await this.#spread.travel(step, deadline, breathe);
    if (this.#hasArrived) this.#checkpoint = undefined;
  }

  get #hasArrived(): boolean {
    return this.experiment.use((handle) => handle.step()) === this.#target;
  }

  async #preview(step: number): Promise<void> {
    this.#spread.abandonStage();
    for (;;) {
      this.#checkpoint = this.experiment.use((handle) => handle.preview(step));
      if (this.#checkpoint !== undefined) return;
      await nextTask();
    }
  }

  /** The runs' reports with their scores on the whole test split. If `patience` runs out, `training` says how far it got. */
  async testedRuns(training: Training, patience: number): Promise<RunReport[] | undefined> {
    const [key, deadline] = [JSON.stringify(training.positions), performance.now() + patience];
    if (this.#tested?.key !== key) this.#spread.shareScoring();
    while (this.#tested?.key !== key) {
      const share = await this.experiment.useAsync((handle) => handle.testSome());
      if (share === 1) this.#tested = { key, runs: (await reportOf(this.experiment, false)).runs };
      else if (performance.now() > deadline) {
        training.tested = share;
        return undefined;
      } else await nextTask();
    }
    return this.#tested.runs;
  }

  #open(run: number): void {
    if (run === this.#run) return;
    this.#summary = this.experiment.use((handle) => handle.networkSummary(run));
    this.#predictions.clear();
    [this.#run, this.#plane, this.#summarySent] = [run, planeOf(this.#summary), false];
  }

  async draw(runs: number, wants: Wants): Promise<Training> {
    const run = Math.min(wants.run, runs - 1);
    this.#open(run);
    const tensor = Math.min(wants.tensor, this.#summary.tensors.length - 1);
    for (let busy: unknown = runs; busy; await busy) busy = this.experiment.use((it) => it.openTensor(run, tensor));
    const training = this.experiment.use((handle): Training => {
      const chart = (topic: string, size: Pair | undefined, log: boolean, of?: string) =>
        size && handle.trainingChart(topic, of, [...size, wants.lastStep], log, wants.against ?? "steps");
      const view = (runs && !wants.brief && handle.tensorView(run, tensor, wants.cell)) || undefined;
      const opened = this.#summary.tensors[tensor]?.name;
      const sizes = ["grad", "update_ratio", ...(view?.panels.flatMap(({ buffer }) => buffer?.[0] ?? []) ?? [])];
      return {
        run,
        tensor,
        positions: handle.runPositions(),
        checkpoint: this.#checkpoint,
        summary: this.#summarySent ? undefined : this.#summary,
        plane: this.#plane && { reach: this.#plane.reach, side: this.#plane.side },
        predictions: [],
        sizes: runs && !wants.brief ? handle.tensorSizes(run) : undefined,
        view,
        rounding: handle.rounding(run, tensor, wants.cell),
        memory: handle.memoryUse(),
        loss: chart("loss", wants.lossSize, wants.logLoss),
        accuracy: chart("accuracy", wants.accuracySize, false),
        lr: chart("lr", wants.lrSize, false),
        logit: wants.brief ? undefined : chart("logit", wants.logitSize, true),
        sizeCharts: Object.fromEntries(
          wants.brief ? [] : sizes.map((name) => [name, chart(name, wants.bufferSize, true, opened)]),
        ),
      };
    });
    this.#summarySent = true;
    if (runs && wants.spectraSize && !wants.brief)
      training.spectra = await this.#drawSpectra(training, wants.spectraSize);
    const asked = wants.specialties && !wants.brief ? this.#inputs : new Float32Array();
    const { writing, lastStep } = wants;
    if (runs)
      training.experts = await this.experiment.useAsync((it) =>
        it.expertView(run, writing?.layer ?? 0, asked, lastStep),
      );
    // Copying these to the page takes longer than drawing the batch.
    if (wants.brief && training.experts) Object.assign(training.experts, { history: [], moments: [] });
    if (this.#summary.tokens) {
      const isAtRest = Boolean(wants.wholeTestSplit) && this.#hasArrived;
      if (runs && writing && wants.outputs)
        training.writing = await this.#writer.draw(run, training.positions, writing, isAtRest);
      return training;
    }
    // Of the predictions, only a plane's move smoothly.
    if ((training.experts && !wants.outputs) || (wants.brief && !this.#plane)) return training;
    // Sample pictures take the whole width, so they are the selected run's alone.
    const { image, peers } = this.#summary;
    const count = image ? 1 : MOST_PICTURES;
    const first = Math.max(0, peers.indexOf(run) - count + 1);
    training.predictions = await Promise.all(
      peers.slice(first, first + count).map((peer) => this.#predict(peer, training)),
    );
    return training;
  }

  async #drawSpectra({ run, tensor, positions }: Training, size: Pair): Promise<Training["spectra"]> {
    const [key, { runtime }] = [String([run, tensor, positions[run]?.step]), this.experiment];
    if (this.#spectra?.key !== key || !this.#spectra.spectra)
      this.#spectra = { key, spectra: await this.experiment.useAsync((handle) => handle.spectra(run, tensor)) };
    const { spectra } = this.#spectra;
    if (!spectra) return undefined;
    const chart = runtime.call(() => {
      const curves = new runtime.wasm.CurvesHandle();
      [spectra.gradient, spectra.momentum, spectra.update].forEach((values, kind) => {
        const shares = values.flatMap((value, at) => [at + 1, Math.max(LEAST_SHARE, value / (values[0] ?? 0))]);
        curves.add(kind, "repeat", Float64Array.from(shares));
      });
      return curves.draw(...size, Math.max(1, spectra.gradient.length), true);
    });
    return { ...spectra, chart };
  }

  get #inputs(): Float32Array {
    return this.#plane?.inputs ?? this.#summary.test.x;
  }

  async #predict(run: number, { positions }: Training): Promise<Prediction> {
    const [known, step] = [this.#predictions.get(run), positions[run]?.step];
    if (known && known.step === step) return known;
    const outputs = await this.experiment.useAsync((handle) => handle.predict(run, this.#inputs));
    this.#predictions.set(run, { run, step, outputs });
    return { run, outputs };
  }
}
