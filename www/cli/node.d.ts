// What the command line uses of Node. Node's own types would change the globals of the whole page, such as `setTimeout`.

declare module "node:fs/promises" {
  export function readFile(path: string): Promise<Uint8Array<ArrayBuffer>>;
}

declare module "node:process" {
  const process: {
    stdout: { write(text: string, done: (error?: unknown) => void): void; on(event: "error", act: () => void): void };
    exit(status: number): never;
  };
  export default process;
}

declare module "node:util" {
  export function parseArgs<Options extends Record<string, { type: "string" | "boolean" }>>(config: {
    options: Options;
    allowPositionals: boolean;
  }): {
    values: { [Name in keyof Options]?: Options[Name]["type"] extends "string" ? string : boolean };
    positionals: string[];
  };
}

declare module "node:worker_threads" {
  export const parentPort: MessagePort | null;
  export class Worker {
    constructor(script: URL);
    postMessage(message: unknown): void;
    terminate(): void;
    on(event: "message", act: (data: unknown) => void): void;
    on(event: "error", act: (error: Error) => void): void;
  }
}
