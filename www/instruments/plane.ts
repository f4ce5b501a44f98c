// The network's loss on the plane that best holds the runs' paths. The surface view draws it.

import { html, nothing, type TemplateResult } from "lit-html";
import { perSession } from "../controls/per-session.js";
import { titleTerm } from "../controls/term.js";
import { showCount } from "../display/format.js";
import { marked, t } from "../engine/language.js";
import { Camera } from "../state/camera.js";
import type { Context } from "../state/context.js";
import { surfaceView } from "../views/surface.js";
import type { PlanePicture, PlaneWants } from "../worker/loss-plane.js";
import type { Pair } from "../worker/protocol.js";
import { apart } from "./apart.js";

/** Its home is wherever the paths are, which the Worker knows. */
class PlaneCamera extends Camera {
  isMoved = false;

  override pan(size: Pair, by: Pair): void {
    this.isMoved = true;
    super.pan(size, by);
  }

  /** Undoes any zooming. */
  override frame(): void {
    this.recentre();
    this.isMoved = false;
  }

  override follow(): boolean {
    return false;
  }

  override holdRuns(): void {}
}

const viewOf = perSession(() => ({ camera: new PlaneCamera(), probe: undefined as Pair | undefined }));

export function planeWants(context: Context): PlaneWants | undefined {
  const [size, { camera, probe }] = [context.view.sizes.get("plane"), viewOf(context)];
  const plot = context.view.sizes.get("surface") ?? size;
  return plot && { size: plot, probe, window: camera.isMoved ? camera.window(plot) : undefined };
}

export function planeCard(
  shared: Context,
  title: string,
  picture: PlanePicture | undefined,
  isWorking: boolean,
): TemplateResult {
  const own = viewOf(shared);
  if (picture && !own.camera.isMoved) own.camera.home = picture.home;
  const shown = { ...shared.shown, problem: { kind: "surface" as const, formula: title } };
  const context = apart(shared, own, { shown, offers: () => false });
  const captured = picture && marked`holds ${html`<b>${(100 * picture.captured).toFixed(1)}%</b>`} of the movement`;
  const help = picture
    ? t`x and y are the two directions in which the runs moved most, up to step ${showCount(picture.step)}. The map is the loss of ${showCount(picture.rows)} training rows on this plane. The runs pass near the plane, not exactly on it.`
    : isWorking
      ? t`Measuring…`
      : t`It appears once the runs have moved.`;
  return html`<figure class="instrument loss-plane">
    <figcaption><h3>${titleTerm("loss-plane", title)}</h3><span class="values"><span>${captured}</span></span></figcaption>
    <div data-measure="plane">${picture ? surfaceView(context, picture) : nothing}</div>
    <p class="help">${help}</p>
  </figure>`;
}
