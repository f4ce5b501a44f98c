// The grading page: the teacher's file and the class's links go in, and a table and its CSV come out.

// Rows that were kept are worded before any Worker has needed the full build.
import "../engine/full-faults.js";
import { html, nothing, type TemplateResult } from "lit-html";
import { filePicker } from "../controls/file-picker.js";
import { textButton, textOf, unlessTyping } from "../controls/widgets.js";
import { type Fault, fromFault, toFault } from "../engine/errors.js";
import { marked, t } from "../engine/language.js";
import type { Lesson } from "../engine/lesson/format.js";
import type { Outcome } from "../engine/lesson/meter.js";
import { upgraded } from "../engine/lesson/texts.js";
import { Guide, type Host } from "../lessons/guide.js";
import { GRADING } from "../lessons/place.js";
import { keep, kept } from "../lessons/progress.js";
import { plain } from "../lessons/prose.js";
import { focusWanted } from "../lessons/step-page.js";
import { worded } from "../lessons/titles.js";
import { showValue } from "../lessons/values.js";
import { csvOf } from "../share/csv.js";
import { checkFileSize, download, fileNameOf, readSceneFile } from "../share/files.js";
import type { Context } from "../state/context.js";
import { addStyles } from "../styles/sheet.js";
import type { Framing } from "../views/figure.js";
import { DRAFT_KEY, Draft, finished } from "./draft.js";
import { cellsOf, Grader, HEADER, type Row, teachersFile } from "./grader.js";
import styles from "./grading-page.css?inline";

addStyles(styles);

const KEY = "grading";

/** What the browser keeps of this page. */
interface Work {
  lesson?: Lesson;
  links: string;
  rows: Row[];
  /** Whether `rows` has every line of `links`. */
  isComplete?: boolean;
}

export async function openGrading(host: Host): Promise<Guide> {
  const [work, draft] = await Promise.all([kept(KEY), kept(DRAFT_KEY)]);
  return new GradingPage(
    host,
    (work as Work | undefined) ?? { links: "", rows: [] },
    draft ? await Draft.load() : undefined,
  );
}

class GradingPage extends Guide {
  #work: Work;
  #fault: Fault | undefined;
  /** Set while it grades. */
  #grader: Grader | undefined;

  constructor(
    host: Host,
    work: Work,
    readonly draft: Draft | undefined,
  ) {
    super(host, undefined, GRADING);
    this.#work = work;
  }

  override view(context: Context, outer: Framing): TemplateResult {
    const [{ lesson, links, rows }, { draft }, { connection }] = [this.#work, this, this.host];
    const titleOf = ({ title }: Lesson) => worded(title, context.view.language);
    const take = (obtain: () => unknown) =>
      this.#attempt(async () => this.#change({ lesson: await teachersFile(connection, await obtain()) }));
    const addLinks = (_: File, files: File[]) =>
      this.#attempt(async () => {
        for (const file of files) {
          checkFileSize(file);
          const text = await connection.call("readText", file);
          this.#change({ links: [this.#work.links.trimEnd(), text].filter(Boolean).join("\n") });
        }
      });
    const built = draft && finished(draft.lesson);
    const choose = html`<span>${t`choose one`}</span>`;
    return this.page(
      context,
      outer,
      "at-contents",
      html`<div class="contents grading">
      <div class="lead"><div class="crumbs">${textButton(t`Lessons`, () => this.goToLesson(""))}</div>
        <h2 tabindex="-1" ${focusWanted(this)}>${t`Grade homework`}</h2>
        <p>${t`Each answer is run again, against the checks in your own file. Nothing is uploaded.`}</p></div>
      <div class="inputs">
        <div><h3>${t`Your lesson file`}</h3>
          ${lesson ? html`<p class="file-title">${titleOf(lesson)}</p>` : nothing}
          ${filePicker(marked`Drop your own lesson file here, or ${choose}`, t`Your lesson file`, (file) => take(() => readSceneFile(file, connection)), ".json,application/json")}
          ${built ? textButton(t`Use "${titleOf(built)}" from the builder`, () => take(() => built)) : nothing}</div>
        <div><h3>${t`The class's links`}</h3>
          <textarea rows="5" wrap="off" spellcheck="false" aria-label=${t`The class's links`} placeholder=${t`Paste them here, one on each line.`}
            .value=${unlessTyping(links)} @input=${(event: Event) => this.#change({ links: textOf(event) })}></textarea>
          ${filePicker(marked`Drop a file of links here, or ${choose}`, t`A file of links`, addLinks, undefined, true)}</div>
      </div>
      ${this.#fault ? html`<p class="complaint" role="alert">${fromFault(this.#fault).message}</p>` : nothing}
      ${this.#actions(context)}
      ${lesson && rows.length ? table(upgraded(lesson), rows, context.view.language) : nothing}
    </div>`,
    );
  }

  #actions(context: Context): TemplateResult {
    const { lesson, links, rows, isComplete } = this.#work;
    const count = (passed: boolean | undefined) => rows.filter((row) => row.passed === passed).length;
    const tally = t`${count(true)} passed, ${count(false)} failed, and ${count(undefined)} could not be read.`;
    const save = () => {
      const cells = context.worded(() => rows.map(cellsOf));
      download(fileNameOf(worded(lesson?.title, "en"), "grades.csv"), csvOf([HEADER, ...cells]));
    };
    const act = () => (this.#grader ? this.#change({}, rows) : lesson && this.#attempt(() => this.#grade(lesson)));
    return html`<div class="actions">
      <button type="button" class="primary" ?disabled=${!lesson || !links.trim()} @click=${act}>${this.#grader ? t`Stop` : t`Grade`}</button>
      ${isComplete ? html`<button type="button" class="next" @click=${save}>${t`Save as CSV`}</button>` : nothing}
      <p role="status">${this.#grader ? t`Grading…` : isComplete ? tally : rows.length ? t`Stopped before the last link.` : nothing}</p></div>`;
  }

  /** Stops any grading, since its rows would no longer be those of the inputs. */
  #change(change: Partial<Work>, rows: Row[] = []): void {
    this.#grader?.close();
    this.#grader = undefined;
    this.#work = { ...this.#work, isComplete: false, ...change, rows };
    keep(KEY, this.#work);
    this.host.changed();
  }

  async #attempt(act: () => Promise<void>): Promise<void> {
    this.#fault = undefined;
    await act().catch((error: unknown) => {
      this.#fault = toFault(error);
    });
    this.host.changed();
  }

  async #grade(lesson: Lesson): Promise<void> {
    this.#change({});
    const grader = new Grader(this.host.connection.parts);
    this.#grader = grader;
    for await (const row of grader.grade(lesson, this.#work.links)) {
      if (grader !== this.#grader) return grader.close();
      this.#work.rows.push(row);
      this.host.changed();
    }
    if (grader === this.#grader) this.#change({ isComplete: true }, this.#work.rows);
  }
}

function table({ steps }: Lesson, rows: Row[], language: string): TemplateResult {
  const line = ({ line, name, step = 0, passed, results = [], fault }: Row) => {
    const result = ({ value, met }: Outcome["results"][number], at: number) =>
      html`<span class=${met ? "" : "failed"}>${met ? "✓" : "✗"} ${plain(worded(steps[step - 1]?.challenge?.checks[at]?.label, language))} <b>${showValue(value)}</b></span>`;
    return html`<tr><td>${line}</td><th scope="row">${name || t`no name`}</th><td>${step || nothing}</td>
      <td class=${passed ? "good" : "failed"}>${passed === undefined ? t`unreadable` : passed ? t`passed` : t`failed`}</td>
      <td class="grade-values">${fault ? fromFault(fault).message : results.map(result)}</td></tr>`;
  };
  const heads = [t`Line`, t`Student`, t`Lesson step`, t`Result`, t`Values, or why not`];
  return html`<div class="grades" role="region" aria-label=${t`Grades`} tabindex="0"><table>
    <thead><tr>${heads.map((head) => html`<th scope="col">${head}</th>`)}</tr></thead><tbody>${rows.map(line)}</tbody></table></div>`;
}
