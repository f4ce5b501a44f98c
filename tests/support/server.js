// Serves the built package, and pages that a test makes up, on a free loopback port.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { text } from "node:stream/consumers";

const ROOT = new URL("../../", import.meta.url);
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".json": "application/json",
  ".wasm": "application/wasm",
};

/** `root` is a folder's URL, which is served under `base`. `headers` go with every answer. `posted` gets each POST's text. */
export async function serve({ root = ROOT, base = "", headers = {}, posted } = {}) {
  const pages = new Map([["/blank.html", '<!doctype html><title>Blank</title><link rel="icon" href="data:,">']]);
  const server = createServer(async (request, response) => {
    if (request.method === "POST" && request.url.startsWith("/"))
      return response.end(void posted?.(await text(request)));
    const path = new URL(request.url, "http://127.0.0.1").pathname.replace(/\/$/, "/index.html");
    const file = path.startsWith(`${base}/`) && new URL(`.${path.slice(base.length)}`, root);
    const body = pages.has(path) ? pages.get(path) : await readFile(file).catch(() => undefined);
    response.writeHead(body === undefined ? 404 : 200, {
      "content-type": TYPES[extname(path)] ?? "text/plain",
      ...headers,
    });
    response.end(body);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const close = () => server.close().closeAllConnections();
  return { origin: `http://127.0.0.1:${server.address().port}`, pages, close };
}
