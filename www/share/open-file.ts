// Handing a file to the reader that suits it: a scene or a lesson, a table, a routing, a model or a recording.

import type { Context } from "../state/context.js";
import { Lazy } from "../state/lazy.js";
import { viewOf } from "../state/view-name.js";
import { asScene, isRecording, isSafetensors, readDocument, unsuitedFile } from "./files.js";

const tables = new Lazy(() => import("../network/open-table.js"));
const models = new Lazy(() => import("../network/open-weights.js"));
const texts = new Lazy(() => import("../language/own-text.js"));
const recordings = new Lazy(() => import("../recording/open.js"));
const routings = new Lazy(() => import("../routing/intake.js"));

/** Files that the table reader could only take for a damaged table, or for a strange one. */
const FOREIGN_TYPE = /^(image|audio|video|font)\//;
const FOREIGN_NAME =
  /\.(py|ipynb|jsonl|ndjson|md|rst|tex|js|ts|rs|ya?ml|toml|docx?|pptx?|pt|pth|ckpt|pkl|onnx|h5|npz|gguf)$/i;

/** Beside a language model, any other file is a text to learn from. */
const NO_TEXT_NAME = /\.(json|csv|tsv|npy)$/i;

const OPENS_A_SCENE = /^(\{|v\d+\.[\w-]{4}|https?:\S*#)/;
/** A header such as `token,e1,e2`, or `expert_0,expert_1`. */
const NAMES_EXPERTS = /^(.*[,;\t])?"?e(xpert)?_?\d+"?[,;\t]\s*"?e(xpert)?_?\d+"?\r?\n/i;
const OPENS_A_TENSOR = /^(.NUMPY|\[\s*[[\d.-]|(torch\.|np\.)?(tensor|array)\()/i;

/** The first characters of a file, as far as they are ASCII. UTF-16 has a zero byte beside each. */
async function openingOf(file: Blob): Promise<string> {
  const bytes = new Uint8Array(await file.slice(0, 512).arrayBuffer());
  return String.fromCharCode(...bytes.filter(Boolean)).replace(/^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*/, "");
}

/** In the Routing view, columns are a routing's, perhaps after each token's word. Words in the last are a table's classes. */
async function endsInClasses({ session }: Context, file: File): Promise<boolean> {
  const last = (await session.connection.call("readTable", file).catch(() => undefined))?.columns.at(-1);
  return last?.kind === "category" && Array.from(last.values).every((value) => Number.isNaN(Number(value ?? NaN)));
}

/** Fails if no reader suits it, or if it is a bad scene. The other readers show their own complaints. */
export async function openFile(context: Context, file: File): Promise<void> {
  if (isRecording(file) || (await file.slice(1, 10).text()) === "OPTISCOPE")
    return (await recordings.load()).openRecording(context, file);
  if (isSafetensors(file)) return (await models.load()).openSafetensors(context, file);
  const { draft } = context.session;
  if (draft && viewOf(draft) === "language" && context.editable("network") && !NO_TEXT_NAME.test(file.name))
    return (await texts.load()).openText(context, file);
  if (FOREIGN_TYPE.test(file.type) || FOREIGN_NAME.test(file.name)) throw unsuitedFile(file);
  const [{ session }, opening] = [context, await openingOf(file)];
  if (OPENS_A_SCENE.test(opening)) {
    const document = await readDocument(file, session.connection);
    if ("model_type" in document) return (await models.load()).openConfig(context, document);
    return session.listener.open(asScene(document, file));
  }
  const inRouting = session.draft?.problem.kind === "routing";
  if (
    OPENS_A_TENSOR.test(opening) ||
    NAMES_EXPERTS.test(opening) ||
    (inRouting && !(await endsInClasses(context, file)))
  )
    await (await routings.load()).openRouting(context, file);
  else await (await tables.load()).openTable(context, file);
}
