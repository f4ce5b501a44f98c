// The instruments' tab: a switch for each, and the charts of those that are on.

import { html, nothing, type TemplateResult } from "lit-html";
import { perSession } from "../controls/per-session.js";
import { checkbox } from "../controls/widgets.js";
import { roundUp, showCount } from "../display/format.js";
import { phrase, say, t } from "../engine/language.js";
import { INSTRUMENTS, type Instrument } from "../engine/panel-names.js";
import { type Context, complaintAbout } from "../state/context.js";
import { remember, remembered } from "../state/tab-memory.js";
import { placeOf } from "../state/view-name.js";
import { addStyles } from "../styles/sheet.js";
import type { Training } from "../worker/protocol.js";
import styles from "./instruments.css?inline";
import { Observer } from "./observer.js";
import { planeCard, planeWants } from "./plane.js";
import { spectraCard } from "./spectra.js";
import { traceCard } from "./traces.js";

addStyles(styles);

const TITLES: Record<Instrument, string> = {
  sharpness: phrase("Sharpness"),
  grad_norm: phrase("Gradient norm"),
  noise_scale: phrase("Noise scale"),
  singular_values: phrase("Singular values"),
  loss_plane: phrase("Loss plane"),
};

/** The most steps that each measures in a whole run: of a tiny model, a small one and a large one. */
const POINTS = {
  sharpness: [100, 50, 25],
  grad_norm: [2000, 2000, 2000],
  noise_scale: [100, 50, 25],
  loss_plane: [50, 50, 25],
};
/** The multiplications for one example from which a model counts as small, and as large. */
const SIZES = [1e3, 1e5];

const stateOf = perSession((session): { on?: Set<Instrument>; observer: Observer } => ({
  observer: new Observer(session),
}));

const storageKey = ({ shown }: Context) => `optiscope.instruments ${placeOf(shown)}`;

function switchedOn(context: Context): Set<Instrument> {
  const state = stateOf(context);
  state.on ??= new Set(INSTRUMENTS.filter((name) => [remembered(storageKey(context))].flat().includes(name)));
  return state.on;
}

/** `named` are the instruments that an author has chosen. Without any, the reader has the switches. */
export function instruments(context: Context, training: Training, named: Instrument[]): TemplateResult {
  const [on, { observer }, { view, session, player, frame }] = [switchedOn(context), stateOf(context), context];
  const shown = named.length ? named : INSTRUMENTS.filter((name) => on.has(name));
  const { most_work = 0, peers = [] } = training.summary ?? {};
  const gapOf = (name: keyof typeof POINTS) =>
    roundUp(Math.max(1, session.lastStep / (POINTS[name][SIZES.filter((least) => most_work > least).length] ?? 1)));
  const traces = shown.flatMap((name) => {
    const size = view.sizes.get(name);
    return size && name !== "singular_values" && name !== "loss_plane" ? { name, gap: gapOf(name), size } : [];
  });
  const framing = shown.includes("loss_plane") ? planeWants(context) : undefined;
  const runs = peers.filter((run) => !frame.runs[run]?.divergence);
  const observed = shown.filter((name) => name !== "singular_values").length;
  if (!observed) observer.close();
  // A chart has no size until it has been laid out, and asking without it would drop what is known of it.
  else if (observed === traces.length + (framing ? 1 : 0)) {
    observer.follow(context, {
      step: frame.step,
      isAtRest: !player.playing && !session.busy,
      lastStep: view.wants(session.target, session.lastStep).lastStep,
      traces,
      plane: framing && { ...framing, gap: gapOf("loss_plane"), runs },
    });
  }
  const { observation, fault } = observer;
  const card = (name: Instrument) => {
    const title = say(TITLES[name]);
    if (name === "singular_values") return spectraCard(context, training, title);
    if (name === "loss_plane") return planeCard(context, title, observation?.plane, observer.isWorking);
    return traceCard(context, name, title, observation?.charts[name], gapOf(name));
  };
  const toggle = (name: Instrument) =>
    checkbox(say(TITLES[name]), on.has(name), (isOn) => {
      on[isOn ? "add" : "delete"](name);
      remember(storageKey(context), [...on]);
      context.glance();
    });
  const reached = observation?.reached;
  const work = observation?.isFinished
    ? ""
    : reached === undefined
      ? t`Measuring`
      : t`Measuring step ${showCount(reached)}`;
  return html`${named.length ? nothing : html`<div class="instrument-switches">${INSTRUMENTS.map(toggle)}</div>`}
    <small class="measuring unsaved">${observer.isWorking ? work : ""}</small>
    ${fault ? complaintAbout(fault) : nothing}
    ${
      shown.length
        ? html`<div class="instruments" aria-busy=${observer.isWorking}>${shown.map(card)}</div>`
        : html`<p class="help">${t`Turn on an instrument to see why the runs differ. Each follows the timeline, changes no run, and costs nothing while it is off.`}</p>`
    }`;
}
