// The browser's half of `optiscope.show`, an anywidget. Python puts the classic script in front of it.

import type { Playground } from "../element.js";
import { readScene, writeScene } from "../engine/scene-text.js";
import type { Scene } from "../engine/types.js";
import { difference, patched } from "./merge-patch.js";

/** The traits of `Figure`, in python/src/optiscope/widget.py. */
interface Traits {
  _scene: string;
  _file: DataView<ArrayBuffer>;
  _attributes: Record<string, string>;
  _edits: string;
}

interface Model {
  get<Name extends keyof Traits>(name: Name): Traits[Name];
  set(name: "_edits", value: string): void;
  save_changes(): void;
  on(event: string, listener: () => void): void;
}

/** In characters. Jupyter's server closes the kernel's connection on a message of more than 10 MiB. */
const LONGEST_EDITS = 3_000_000;
const TOO_LARGE = "too large";
const BETWEEN_MESSAGES_MS = 100;

function render({ model, el }: { model: Model; el: HTMLElement }): () => void {
  const element = document.createElement("optiscope-playground") as Playground;
  for (const [name, value] of Object.entries(model.get("_attributes"))) element.setAttribute(name, value);
  // JupyterLab's shortcuts, such as D D to delete a cell, stand aside for this.
  element.dataset.lmSuppressShortcuts = "true";
  let given: unknown;
  let known: string | undefined;
  let timer: number | undefined;

  const releaseFile = () => URL.revokeObjectURL(element.getAttribute("src") ?? "");

  /** A recording's scene only names its file, so the file is read before any edits are put back. */
  function loadFile(edited: Scene | undefined): void {
    element.setAttribute("src", URL.createObjectURL(new Blob([model.get("_file")])));
    const edits = known;
    const restore = () => {
      if (known === edits && element.lesson === undefined) element.scene = edited;
    };
    // The element says what was wrong.
    if (edited) element.ready.then(restore, () => {});
  }

  function load(): void {
    const text = model.get("_scene");
    clearTimeout(timer);
    [known, timer] = [model.get("_edits"), undefined];
    given = text.startsWith("{") ? readScene(text) : {};
    releaseFile();
    const edited = known.startsWith("{") ? (patched(given, readScene(known)) as Scene) : undefined;
    if (text) element.scene = edited ?? text;
    else loadFile(edited);
  }

  function send(): void {
    timer = undefined;
    const patch = difference(given, element.scene);
    try {
      known = patch === undefined ? "" : writeScene(patch, { exact: false, limit: LONGEST_EDITS });
    } catch {
      known = TOO_LARGE;
    }
    model.set("_edits", known);
    model.save_changes();
  }

  function sendSoon(): void {
    timer ??= setTimeout(send, BETWEEN_MESSAGES_MS);
  }

  element.addEventListener("ready", sendSoon);
  element.addEventListener("scenechange", sendSoon);
  model.on("change:_scene", load);
  model.on("change:_file", load);
  // Python has undone the edits, or another view of this figure has made some.
  model.on("change:_edits", () => model.get("_scene") && ![known, TOO_LARGE].includes(model.get("_edits")) && load());
  load();
  // The figure's frame is an outline, which the cell would clip.
  el.style.padding = "1px";
  el.append(element);
  return () => {
    clearTimeout(timer);
    releaseFile();
  };
}

export default { render };
