// What each kind of problem must provide, and which wasm it needs.

import type { Path } from "../engine/paths.js";
import type { Scene } from "../engine/types.js";
import type { OptionSpec } from "../generated/optiscope.js";
import type { Frame, Wants } from "../worker/protocol.js";
import type { Context, Markup } from "./context.js";
import type { Session } from "./session.js";

export type Shows = (panel: string) => boolean;

export interface Panels {
  controls(context: Context): unknown;
  /** The problem's own options, where the catalog cannot know their spans. */
  options?(context: Context): OptionSpec[];
  /** The control that an author gets for `path`, if the problem has one of its own. */
  knob?(context: Context, path: Path): unknown;
  /** A cheaper scene, whose frame `complete` makes into that of `scene` with what `frame` has already. */
  shortcut?(scene: Scene, shown: Scene, frame: Frame): { scene: Scene; complete(frame: Frame): Frame } | undefined;
  /** Makes the frames of a kind that no experiment runs. A scene that `isNew` may open at a step of its own. */
  frame?(session: Session, scene: Scene, step: number, wants: Wants, isNew?: boolean): Promise<Frame>;
  /** The picture, then the panels that go with it. The last goes after the controls. */
  pictures(context: Context, shows: Shows): [Markup, ...Markup[]];
}

const PLAIN_SETTINGS = ["device,auto", "device,cpu", "dtype,f32", "deterministic,true"];

/** Whether the light build can run a scene, which has not been checked and may be anything. */
export function isLight(scene: Scene | undefined): boolean {
  const runs = Array.isArray(scene?.runs) ? scene.runs : [];
  const settings = [scene, ...runs].flatMap((part) => Object.entries(part?.device ?? {}));
  const racing = scene?.problem?.kind === "surface" && (scene.sweep ?? scene.seeds ?? scene.target_loss) == null;
  const groups = runs.flatMap((run) => (Array.isArray(run?.groups) ? run.groups : []));
  const builtIn = [...runs, ...groups].every((part) => (part?.source ?? part?.problem) == null);
  return racing && builtIn && settings.every((setting) => PLAIN_SETTINGS.includes(String(setting)));
}
