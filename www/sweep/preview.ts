// The path of the cell that is pointed at, which is a real run in the page's own Worker.

import type { Run } from "../engine/types.js";
import type { Frame } from "../worker/protocol.js";
import type { Job } from "./job.js";

const WANTS = { lastStep: 1, run: 0, weight: 0, tensor: 0, cell: 0, logLoss: true };

/** Figures count up from 1, so these never meet them. */
let lastFigure = 0;

export class Previewer {
  #shown: { job: Job; key: string; frame?: Frame } | undefined;
  #busy = false;

  /** While the pointer is moving, this may be of the cell before. `exact` says whether it is not. */
  frameFor(job: Job, run: Run): { frame?: Frame; exact: boolean } {
    const key = JSON.stringify(run);
    const shown = this.#shown?.job === job ? this.#shown : undefined;
    if (shown?.key !== key && !this.#busy) this.#fetch(job, run, key);
    return { frame: shown?.frame, exact: shown?.key === key };
  }

  async #fetch(job: Job, run: Run, key: string): Promise<void> {
    const { connection, listener } = job.session;
    const [figure, step] = [--lastFigure, job.facts?.steps ?? 0];
    const scene = { ...job.scene, seeds: undefined, steps: step, runs: [run] };
    this.#busy = true;
    // The cell's own numbers are shown either way, so a preview that fails is simply left out.
    const ask = () => connection.call("frame", { figure, revision: 0, scene, step }, WANTS).catch(() => undefined);
    let frame = await ask();
    // The Worker sends what it has after a while, which for a long run is short of the end.
    while (frame && frame.step < step && job.session.active) frame = await ask();
    connection.call("release", figure).catch(() => {});
    [this.#shown, this.#busy] = [{ job, key, frame }, false];
    listener.changed();
  }
}
