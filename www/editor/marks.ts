// What is drawn on the text: each line's value in a gutter, a fault at its place, and the line to blame for a divergence.

import { type Range, RangeSet, StateEffect, StateField, type Text } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, GutterMarker, gutter } from "@codemirror/view";

/** Lines and columns count from 1, and columns count characters. */
export interface Place {
  line: number;
  column: number;
}

export interface ShownValue {
  line: number;
  text: string;
  title: string;
}

/** What is left out stays as it is, and moves with the text. */
export interface Marks {
  lines?: { values: ShownValue[]; culprit?: number };
  fault?: Place | null;
}

class ValueMarker extends GutterMarker {
  constructor(
    readonly value: ShownValue,
    override readonly elementClass: string,
  ) {
    super();
  }

  override eq({ value, elementClass }: ValueMarker): boolean {
    return value.text === this.value.text && value.title === this.value.title && elementClass === this.elementClass;
  }

  override toDOM(): Node {
    const { line, text, title } = this.value;
    const span = Object.assign(document.createElement("span"), { textContent: text, title });
    span.dataset.line = String(line);
    return span;
  }
}

export function positionOf(doc: Text, { line, column }: Place): number {
  const { from, text } = doc.line(Math.min(line, doc.lines));
  return from + [...text].slice(0, column - 1).join("").length;
}

function faultMarks(doc: Text, place: Place): Range<Decoration>[] {
  const at = positionOf(doc, place);
  const line = doc.lineAt(at);
  const [token = ""] = /^(\w+|\S)/u.exec(line.text.slice(at - line.from)) ?? [];
  // What is missing at the end of a line has no text of its own to mark.
  const [from, to] = token ? [at, at + token.length] : [Math.max(line.from, at - 1), at];
  const tint = Decoration.line({ class: "has-fault" }).range(line.from);
  return from < to ? [tint, Decoration.mark({ class: "fault" }).range(from, to)] : [tint];
}

export const setMarks = StateEffect.define<Marks>();

interface Drawn {
  values: RangeSet<GutterMarker>;
  culprit: DecorationSet;
  fault: DecorationSet;
}

const drawn = StateField.define<Drawn>({
  create: () => ({ values: RangeSet.empty, culprit: Decoration.none, fault: Decoration.none }),
  update(old, { changes, effects, startState, newDoc: doc }) {
    // A line that is being changed loses its value, which might otherwise end up beside another.
    const isUntouched = (from: number) => !changes.touchesRange(from, startState.doc.lineAt(from).to);
    const kept = changes.empty ? old.values : old.values.update({ filter: isUntouched });
    let [values, culprit, fault] = [kept.map(changes), old.culprit.map(changes), old.fault.map(changes)];
    for (const effect of effects) {
      if (!effect.is(setMarks)) continue;
      const { lines, fault: place } = effect.value;
      if (place !== undefined) fault = Decoration.set(place ? faultMarks(doc, place) : [], true);
      if (!lines) continue;
      const startOf = (line: number) => doc.line(Math.min(line, doc.lines)).from;
      const marker = (value: ShownValue) =>
        new ValueMarker(value, value.line === lines.culprit ? "culprit" : "").range(startOf(value.line));
      values = RangeSet.of(lines.values.map(marker), true);
      culprit = Decoration.set(
        lines.culprit ? Decoration.line({ class: "culprit" }).range(startOf(lines.culprit)) : [],
      );
    }
    return { values, culprit, fault };
  },
  provide: (field) => [
    EditorView.decorations.from(field, ({ culprit }) => culprit),
    EditorView.decorations.from(field, ({ fault }) => fault),
  ],
});

export const marks = [drawn, gutter({ class: "line-values", markers: ({ state }) => state.field(drawn).values })];
