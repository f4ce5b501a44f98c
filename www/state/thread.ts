// Somewhere to compute, whatever the host page allows. It stands in for a Worker, and tries in turn
// a Worker from a file, a Worker from a blob, and the page's own thread, which the work shares in slices.

/** The Worker's script, in each form that the build has. */
export interface Script {
  /** An ES module. */
  url?: URL;
  /** The text of a blob that runs it. */
  source: string;
  /** Runs it on this thread. */
  open(): Promise<{ serve(port: MessagePort): void }>;
}

const WAYS = ["file", "blob", "page"] as const;

/** Ways that this page has refused. Each refusal costs a line in its console. */
const refused = new Set<(typeof WAYS)[number]>();

export class Thread {
  onmessage: ((event: MessageEvent) => void) | undefined;
  onerror: ((event: { message: string }) => void) | undefined;
  /** Called if no way works. */
  onunavailable: ((error: unknown) => void) | undefined;
  #end: Worker | MessagePort | undefined;
  /** Kept until the first answer, to send again another way. */
  #unanswered: unknown[] | undefined = [];

  constructor(readonly script: Script) {
    if (script.url?.origin !== location.origin) refused.add("file");
    this.#start();
  }

  /** `transfer` is only for a thread that has answered. */
  postMessage(message: unknown, transfer: Transferable[] = []): void {
    this.#end?.postMessage(message, transfer);
    this.#unanswered?.push(message);
  }

  terminate(): void {
    if (this.#end instanceof MessagePort) this.#end.close();
    else this.#end?.terminate();
    this.#end = undefined;
  }

  #start(): void {
    const way = WAYS.find((way) => !refused.has(way)) ?? "page";
    const next = () => {
      refused.add(way);
      this.terminate();
      this.#start();
    };
    try {
      this.#end = way === "page" ? this.#onThisThread() : this.#inWorker(way, next);
    } catch {
      next();
      return;
    }
    this.#end.onmessage = (event: MessageEvent) => {
      this.#unanswered = undefined;
      this.onmessage?.(event);
    };
    for (const message of this.#unanswered ?? []) this.#end.postMessage(message);
  }

  #inWorker(way: "file" | "blob", next: () => void): Worker {
    const { url, source } = this.script;
    const blob = way === "blob" && URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    const worker = new Worker(blob || (url as URL), { type: url ? "module" : "classic" });
    worker.addEventListener("message", () => blob && URL.revokeObjectURL(blob), { once: true });
    worker.onerror = (event) => {
      event.preventDefault();
      if (this.#end !== worker) return;
      // A script that could not be loaded has no message, unlike one that failed while running.
      if (event.message === undefined) next();
      else this.onerror?.(event);
    };
    return worker;
  }

  #onThisThread(): MessagePort {
    const { port1, port2 } = new MessageChannel();
    this.script.open().then(
      ({ serve }) => serve(port2),
      (error: unknown) => {
        // The file was at fault, not the page, so a Worker may yet do.
        refused.clear();
        if (this.#end === port1) this.onunavailable?.(error);
      },
    );
    return port1;
  }
}
