// One picture: its summary and data table, and saving it as SVG, PNG or CSV.

import { html, nothing, type TemplateResult } from "lit-html";
import { checkbox } from "../controls/widgets.js";
import { t } from "../engine/language.js";
import type { SaveButton } from "../views/save.js";
import { csvOf } from "./csv.js";
import { Dialog } from "./dialog.js";
import { enlarged, extrasOf, type Figure, figureOf } from "./figure.js";
import { download, fileNameOf } from "./files.js";
import { type Rows, readableTable, rowsOf } from "./picture-table.js";

async function pngOf({ svg, size: [width, height] }: Figure, refusal: string): Promise<Blob> {
  // Some browsers won't give back the pixels of an SVG that came from a blob.
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  await image.decode().catch(() => {
    throw new Error(refusal);
  });
  const canvas = new OffscreenCanvas(2 * width, 2 * height);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

export async function openPicture(button: SaveButton): Promise<void> {
  const { player, session, view } = button.latest[0];
  player.stop();
  view.cursor = view.probe = undefined;
  // The picture on screen may be a frame or two behind the pause.
  await session.settled();
  await new Promise(requestAnimationFrame);
  const [context, subject] = button.latest;
  const { title, summary, plot } = subject;
  const { worded } = context;
  const chart = plot && (await enlarged(context, plot.chart, plot.measure).catch(() => plot.chart));
  const omitted = new Set(["earlier"]);
  const draw = () => {
    const figure = worded(() => figureOf(context, subject, button.parentElement as HTMLElement, chart, omitted));
    return { ...figure, preview: new DOMParser().parseFromString(figure.svg, "image/svg+xml").documentElement };
  };
  let figure = draw();
  const extra = ([part, name]: [string, string]) =>
    checkbox(name, !omitted.has(part), (shown) => {
      omitted[shown ? "delete" : "add"](part);
      figure = draw();
      dialog.redraw();
    });
  const noPng = worded(
    () => t`This page does not allow images from data: addresses, which a PNG needs. Save the SVG instead.`,
  );
  let table: { rows: Rows; markup: TemplateResult } | undefined;
  const saver = (kind: string, contents: () => Blob | Promise<Blob>) =>
    dialog.button(t`Save ${kind}`, async () => download(fileNameOf(title, kind.toLowerCase()), await worded(contents)));
  const copy = async () => {
    // Safari takes a picture only if the clipboard is asked during the click.
    const png = pngOf(figure, noPng);
    const write = async () => navigator.clipboard.write([new ClipboardItem({ "image/png": png })]);
    await write().catch(async () => {
      await png;
      throw new Error(worded(() => t`The browser refused the clipboard. Save the PNG instead.`));
    });
  };
  const body = () => {
    const { rows, markup } = table ?? {};
    const extras = extrasOf(chart?.series ?? [], plot?.earlier ?? []);
    return html`<div class="print" role="img" aria-label=${t`Preview`}>${figure.preview}</div>
      ${extras.length ? html`<div class="choices">${extras.map(extra)}</div>` : nothing}
      <div class="actions">
        ${dialog.button(t`Copy picture`, copy, t`Copied.`)}
        ${saver("SVG", () => new Blob([figure.svg], { type: "image/svg+xml" }))}${saver("PNG", () => pngOf(figure, noPng))}
        ${rows ? saver("CSV", () => csvOf(rows())) : nothing}
      </div>
      ${summary ? html`<div class="told"><h3>${t`Summary`}</h3>${summary.split("\n").map((line) => html`<p>${line}</p>`)}</div>` : nothing}
      ${markup}`;
  };
  const dialog: Dialog = worded(() => new Dialog(button, title, () => worded(body)));
  dialog.show();
  await dialog.attempt(async () => {
    const rows = await rowsOf(context, subject, chart);
    table = rows && { rows, markup: worded(() => readableTable(title, rows)) };
  });
}
