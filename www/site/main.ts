// The site: one element, with navigation between its views and its scene in the address.

import type { Playground } from "../element.js";
import { t } from "../engine/language.js";
import type { Scene } from "../engine/types.js";
import { filesToOpen, saveSceneFile } from "../share/files.js";
import { OPENING_SCENE } from "../state/opening-scene.js";
import { viewOf } from "../state/view-name.js";
import { Address, watchGestures } from "./address.js";
import { draftOf, type Fragment, LOCAL, noteSaved, sceneAt, sceneOfDraft } from "./fragment.js";
import { foldInspector, showIntroduction } from "./introduction.js";
import { followLanguage } from "./language.js";
import { markInMenu } from "./menu.js";
import { hush, tell, tellToo } from "./message.js";
import { keepOffline } from "./offline.js";
import { fileToOpen, openServedFile } from "./served-file.js";
import { listenForKeys } from "./shortcuts.js";
import { remember, remembered } from "./view-memory.js";
import { NAMED_SCENES, START, VIEWS } from "./views.js";

const playground = document.querySelector("optiscope-playground") as Playground;
const links = [...document.querySelectorAll<HTMLAnchorElement>("nav a")];

const OPENING = { scene: OPENING_SCENE };

/** Each view keeps its scene while another is open. */
const kept = new Map<string, Scene>();
/** The views whose scenes are the user's own. */
const workedIn = new Set([...VIEWS.keys()].filter((view) => !NAMED_SCENES.has(remembered(view, "fragment") ?? view)));
let current: Scene | undefined;
let markedView = "";
/** The view that an edit carried the scene out of. Carrying it back there displaces nothing. */
let carriedFrom: string | undefined;
/** Rises with each scene that the site gives the element. `opening` holds until the last is shown or refused. */
let opened = 0;
let opening = false;
let editedWhileOpening = false;
/** Where the last scene's data was said to be. */
let dataSaidToBe: Fragment["data"] = "linked";

function saveScene(): void {
  saveSceneFile(current as Scene);
  noteSaved();
}

/** Says once that the address does not hold the scene's data. */
function sayWhereDataIs(data: Fragment["data"]): void {
  const notices = {
    stored: t`Your data is too large for the address, so it is kept in this browser. The address alone won't share it.`,
    refused: t`Your data is too large for the address, and this browser won't store it. A reload would lose it.`,
  };
  if (data === dataSaidToBe) return;
  if (dataSaidToBe !== "linked") hush(notices[dataSaidToBe]);
  if (data !== "linked") tellToo(notices[data], [t`Save scene file`, saveScene]);
  dataSaidToBe = data;
}

const address = new Address((view, { text, data }) => {
  remember(view, "fragment", text);
  if (view === markedView) sayWhereDataIs(data);
});
const beginsGesture = watchGestures(playground, () => address.flush());

function markView(view: string): void {
  markedView = view;
  for (const link of links) {
    link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
    // It shows only while this tab has a recording to go back to.
    if (link.hash === "#recording") link.hidden = !link.ariaCurrent && !workedIn.has("recording");
  }
  markInMenu();
  showIntroduction(view === "landscape");
}

/** A lesson's address is its place. The lesson itself keeps the reader's edits. */
function keepLesson(place: string, push: boolean): void {
  markView("lessons");
  address.moved();
  const hash = place ? `#lesson/${place}` : "#lessons";
  if (hash !== location.hash) history[push ? "pushState" : "replaceState"](null, "", hash);
}

/** A view's scene, from before a reload if need be. */
const sceneOf = (view: string): Scene | Promise<Scene> =>
  kept.get(view) ?? sceneAt(remembered(view, "fragment") ?? view).catch(() => VIEWS.get(view) as Scene);

function rememberStep(): void {
  if (current && !opening && playground.lesson === undefined)
    remember(viewOf(current), "step", String(playground.currentStep));
}

/** Where the reader left a view, if they have been there. */
function stepIn(view: string | undefined): number | undefined {
  rememberStep();
  const step = view && remembered(view, "step");
  return step ? Number(step) : undefined;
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
    const displaced = workedIn.has(view) && view !== carriedFrom && sceneOf(view);
    const step = Number(remembered(view, "step") ?? 0);
    if (displaced)
      tell(t`This has taken the place of your earlier scene in this view.`, [
        t`Bring it back`,
        () => visit(Promise.resolve(displaced), step),
      ]);
    carriedFrom = markedView;
  }
  workedIn.add(view);
  adopt(scene);
}

type Given = { scene: Scene | Promise<Scene> } | { lesson: string };

/** Says whether it is now on screen. If it is refused, what was there stays. */
async function open(given: Given, step?: number): Promise<boolean> {
  rememberStep();
  const turn = ++opened;
  [opening, editedWhileOpening, carriedFrom, dataSaidToBe] = [true, false, undefined, "linked"];
  hush();
  openAt(step);
  Object.assign(playground, given);
  const refusal = await playground.ready.catch((error: unknown) => error as Error);
  if (turn !== opened) return false;
  openAt(undefined);
  if (playground.lesson !== undefined) keepLesson(playground.lesson, false);
  else if (!refusal) {
    adopt(playground.scene as Scene);
    if (editedWhileOpening) {
      workedIn.add(markedView);
      address.keep(current as Scene, false);
    }
  } else if (current) address.keep(current, false);
  else if (given !== OPENING && (await open(OPENING))) {
    // The element has dropped its own complaint, having had no scene to show it over.
    tell(t`The link could not be opened. ${refusal.message.replace(/^(link|lesson): /, "")}`);
  }
  if (turn === opened) opening = false;
  return !refusal;
}

/** A scene waits at the step where it was left. A new one plays. */
function openAt(step: number | undefined): void {
  playground.setAttribute("step", String(step ?? 0));
  playground.toggleAttribute("autoplay", step === undefined);
}

/** `draft` is a scene that this entry's address had yet to take in when the page closed. */
async function follow(draft?: string): Promise<void> {
  address.moved();
  const fragment = location.hash.slice(1) || START;
  // Going back to an entry in the history leaves the inspector as the reader has it.
  if (!address.view && !/^lesson/.test(fragment)) foldInspector(fragment === START && !fileToOpen);
  const [inLessons, lesson = ""] = /^lessons?(?:\/(.*))?$/.exec(fragment) ?? [];
  if (inLessons) return void (await open({ lesson }));
  const scene = draft ? sceneOfDraft(draft) : sceneAt(fragment);
  if (!(await open({ scene }, stepIn(address.view))) || editedWhileOpening) return;
  address.view = markedView;
  remember(markedView, "fragment", fragment);
  if (draft || !NAMED_SCENES.has(fragment)) workedIn.add(markedView);
  if (draft || fragment.startsWith(LOCAL)) address.keep(current as Scene, false);
}

/** Opens a scene under a new entry in the history. */
async function visit(scene: Promise<Scene>, step: number | undefined): Promise<void> {
  const turn = opened + 1;
  scene.then((next) => turn === opened && address.keep(next, true));
  await open({ scene }, step);
}

async function switchTo(view: string): Promise<void> {
  if (view === "lessons") {
    keepLesson("", true);
    return void (await open({ lesson: "" }));
  }
  // The choice between CPU and WebGPU goes along.
  const device = current?.device?.device;
  const placed = (next: Scene) => (device ? { ...next, device: { ...next.device, device } } : next);
  await visit(Promise.resolve(sceneOf(view)).then(placed), stepIn(view));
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

// Before the reader can open a file or a lesson, which would move the step.
for (const type of ["pointerdown", "keydown", "drop", "visibilitychange"]) addEventListener(type, rememberStep, true);
addEventListener("pagehide", ({ persisted }) => {
  rememberStep();
  // A page that the browser keeps alive will write its address later.
  if (address.unwritten && address.view && !persisted) remember(address.view, "draft", draftOf(address.unwritten));
});

async function openDropped(event: DragEvent): Promise<void> {
  const files = filesToOpen(event.dataTransfer?.files);
  const [file] = files;
  // A spreadsheet offers a picture of dragged cells as well as their text.
  if (!file || (file.type.startsWith("image/") && event.dataTransfer?.types.includes("text/plain"))) return;
  // A teacher's file is to be edited or graded with there, and not opened as a lesson.
  if ((event.composedPath()[0] as Element).closest?.(":is(.builder, .grading) .file-picker")) return;
  event.preventDefault();
  event.stopPropagation();
  for (const root of [document, playground.shadowRoot]) root?.querySelector<HTMLDialogElement>("dialog[open]")?.close();
  hush();
  // The element says what was wrong.
  for (const each of files) await playground.open(each).catch(() => {});
}

addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
// Before the element's own drop boxes, as a file may land on one that is meant for another kind.
addEventListener("drop", openDropped, true);

listenForKeys(playground, links);
addEventListener("popstate", () => follow());
const draft = address.view && remembered(address.view, "draft");
for (const view of VIEWS.keys()) remember(view, "draft", "");
const sayWhoTranslated = () =>
  document.documentElement.lang === "en" ? hush() : tell(t`This translation was written by a language model.`);
await Promise.all([follow(draft), followLanguage(sayWhoTranslated)]);
if (fileToOpen) await openServedFile(playground, fileToOpen);
else keepOffline();
