// The site: one element, with navigation between its views and its scene in the address.

import type { Playground } from "../element.js";
import { t } from "../engine/language.js";
import type { Scene } from "../engine/types.js";
import { readSceneFile, saveSceneFile } from "../share/files.js";
import { OPENING_SCENE } from "../state/opening-scene.js";
import { Address, watchGestures } from "./address.js";
import { greet } from "./greeting.js";
import { followLanguage } from "./language.js";
import { hush, tell } from "./message.js";
import { keepOffline } from "./offline.js";
import { listenForKeys } from "./shortcuts.js";
import { VIEWS, viewOf } from "./views.js";

const playground = document.querySelector("optiscope-playground") as Playground;
const links = [...document.querySelectorAll<HTMLAnchorElement>("nav a")];

const OPENING = { scene: OPENING_SCENE };

/** Each view keeps its scene while another is open. */
const kept = new Map<string, Scene>();
/** For each view, the last scene that was too large for the address. */
const large = new Map<string, Scene>();
/** The views whose scenes are the user's own. */
const workedIn = new Set<string>();
let current: Scene | undefined;
let markedView = "";
/** The view that an edit carried the scene out of. Carrying it back there displaces nothing. */
let carriedFrom: string | undefined;
/** Where the race on the surface was left. A network would take too long to replay. */
let surfaceStep = 0;
/** Rises with each scene that the site gives the element. `opening` holds until the last is shown or refused. */
let opened = 0;
let opening = false;
let editedWhileOpening = false;
let warned = false;

const address = new Address((tooLarge) => {
  if (tooLarge && current) large.set(viewOf(current), current);
  if (tooLarge && !warned)
    tell(t`Your data is too large for the address, so a reload or a link would lose it.`, [
      t`Save scene file`,
      () => saveSceneFile(current as Scene),
    ]);
  else if (warned && !tooLarge) hush();
  warned = tooLarge;
});
const beginsGesture = watchGestures(playground, () => address.flush());

function markView(view: string): void {
  markedView = view;
  for (const link of links) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
}

/** A lesson's address is its place. The reader's edits within a step are not kept. */
function keepLesson(place: string, push: boolean): void {
  markView("lessons");
  address.moved();
  const hash = place ? `#lesson/${place}` : "#lessons";
  if (hash !== location.hash) history[push ? "pushState" : "replaceState"](null, "", hash);
}

function adopt(scene: Scene): void {
  const view = viewOf(scene);
  current = scene;
  kept.set(view, scene);
  markView(view);
}

/** Adopts the user's scene. It may belong to another view, whose own scene is then offered back. */
function adoptWork(scene: Scene): void {
  const view = viewOf(scene);
  if (view !== markedView) {
    const displaced = workedIn.has(view) && view !== carriedFrom && kept.get(view);
    if (displaced)
      tell(t`This has taken the place of your earlier scene in this view.`, [
        t`Bring it back`,
        () => (playground.scene = displaced),
      ]);
    carriedFrom = markedView;
  }
  workedIn.add(view);
  adopt(scene);
}

/** Says whether it is now on screen. If it is refused, what was there stays. */
async function open(given: { scene: Scene | string } | { lesson: string }): Promise<boolean> {
  const turn = ++opened;
  [opening, editedWhileOpening, carriedFrom] = [true, false, undefined];
  hush();
  warned = false;
  Object.assign(playground, given);
  const refusal = await playground.ready.catch((error: unknown) => error as Error);
  if (turn !== opened) return false;
  if (playground.lesson !== undefined) keepLesson(playground.lesson, false);
  else if (!refusal) {
    adopt(playground.scene as Scene);
    if (editedWhileOpening || ("scene" in given && typeof given.scene === "string")) workedIn.add(markedView);
    if (editedWhileOpening) address.keep(current as Scene, false);
  } else if (current) address.keep(current, false);
  else if (given !== OPENING && (await open(OPENING))) {
    // The element has dropped its own complaint, having had no scene to show it over.
    tell(t`The link could not be opened. ${refusal.message.replace(/^(link|lesson): /, "")}`);
  }
  if (turn === opened) opening = false;
  return !refusal;
}

async function follow(): Promise<void> {
  address.moved();
  const name = location.hash.slice(1) || "landscape";
  const [inLessons, lesson = ""] = /^lessons?(?:\/(.*))?$/.exec(name) ?? [];
  const lost = address.lacksData && !large.has(name);
  const scene = (address.lacksData && large.get(name)) || VIEWS.get(name) || location.hash;
  if ((await open(inLessons ? { lesson } : { scene })) && lost)
    tell(t`Your data was too large for the address. Drop its scene file here to go on with it.`);
}

async function switchTo(view: string): Promise<void> {
  const racing = current && viewOf(current) === "landscape" && playground.lesson === undefined;
  if (racing && !opening) surfaceStep = playground.currentStep;
  if (view === "lessons") {
    keepLesson("", true);
    return void (await open({ lesson: "" }));
  }
  const next = kept.get(view) ?? (VIEWS.get(view) as Scene);
  // The choice between CPU and WebGPU goes along.
  const device = current?.device?.device;
  const scene = device ? { ...next, device: { ...next.device, device } } : next;
  address.keep(scene, true);
  if (!(await open({ scene })) || view !== "landscape" || !surfaceStep) return;
  await playground.pause();
  if (current && viewOf(current) === view) await playground.step(surfaceStep - playground.currentStep);
}

for (const link of links) {
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (!link.ariaCurrent || opening || playground.lesson) switchTo(link.hash.slice(1));
  });
}

playground.addEventListener("scenechange", ({ detail: { scene } }) => {
  if (playground.lesson !== undefined) return;
  // A late edit belongs to the view that is being left, and not to the new address.
  editedWhileOpening ||= opening;
  if (opening) return void kept.set(viewOf(scene), scene);
  adoptWork(scene);
  address.keep(scene, beginsGesture());
});

// A scene that the site did not give: a file's, a script's or a lesson's.
playground.addEventListener("ready", ({ detail: { scene } }) => {
  if (opening) return;
  if (playground.lesson !== undefined) return keepLesson(playground.lesson, true);
  adoptWork(scene);
  address.keep(scene, true);
});

addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
addEventListener("drop", (event) => {
  const file = event.dataTransfer?.files[0];
  if (!file || event.defaultPrevented) return;
  event.preventDefault();
  hush();
  readSceneFile(file).then(
    (scene) => (playground.scene = scene),
    (error: Error) => tell(t`"${file.name}" is not a scene file. ${error.message.replace(/^scene: /, "")}`),
  );
});

// The header has room for the tools on anything wider than a phone.
const tools = document.getElementById("tools") as HTMLElement;
const wide = matchMedia("(width >= 680px)");
const placeTools = () => (wide.matches ? playground : document.querySelector("footer"))?.append(tools);
wide.onchange = placeTools;
placeTools();

listenForKeys(playground, links);
addEventListener("popstate", follow);
const sayWhoTranslated = () =>
  document.documentElement.lang === "en" ? hush() : tell(t`This translation was written by a language model.`);
await Promise.all([follow(), followLanguage(sayWhoTranslated)]);
greet(playground);
keepOffline();
