// WebKitGTK, through its WebDriver, on a virtual screen. `npm test` puts the driver's path in WEBKIT_DRIVER.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { expect } from "@playwright/test";

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Call `close` on the result. */
export async function launchWebKit({ width, height }) {
  const children = [];
  const start = (...args) => {
    children.unshift(spawn(...args));
    return children[0];
  };
  let session;
  const port = await freePort();
  const send = async (method, path, body) => {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, { method, body: JSON.stringify(body) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`In WebKit: ${value.error}: ${value.message}`);
    return value;
  };
  const command = (path, body) => send(body ? "POST" : "GET", `/session/${session}/${path}`, body);
  const close = async () => {
    if (session) await send("DELETE", `/session/${session}`).catch(() => {});
    for (const child of children) child.kill();
  };
  try {
    // Xvfb picks a free display, and writes its number once it is ready.
    const screen = start("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", `${width}x${height}x24`], {
      stdio: ["ignore", "pipe", "ignore"],
    });
    const [display] = await once(screen.stdout, "data");
    const env = { ...process.env, DISPLAY: `:${String(display).trim()}`, GDK_BACKEND: "x11" };
    start(process.env.WEBKIT_DRIVER, [`--port=${port}`, "--host=127.0.0.1"], { env, stdio: "ignore" });
    await expect(() => send("GET", "/status")).toPass({ timeout: 20_000 });
    session = (await send("POST", "/session", { capabilities: {} })).sessionId;
    await command("timeouts", { script: 60_000 });
    await command("window/rect", { x: 0, y: 0, width, height });
  } catch (error) {
    await close();
    throw error;
  }
  const mouse = (...actions) => command("actions", { actions: [{ type: "pointer", id: "mouse", actions }] });
  const moveTo = ([x, y]) => ({ type: "pointerMove", x: Math.round(x), y: Math.round(y) });
  return {
    close,
    goto: (url) => command("url", { url }),
    /** Runs `work` in the page. Its arguments and its result must be JSON. */
    evaluate: (work, ...args) => command("execute/sync", { script: `return (${work})(...arguments)`, args }),
    drag: (from, to) =>
      mouse(moveTo(from), { type: "pointerDown", button: 0 }, moveTo(to), { type: "pointerUp", button: 0 }),
    screenshot: async () => Buffer.from(await command("screenshot"), "base64"),
  };
}
