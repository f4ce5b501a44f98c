// Firefox, which needs no driver to open one page. `npm test` puts its path in FIREFOX.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { serve } from "./server.js";

/** The test's server stands as the proxy for every other host, so nothing leaves the machine. */
const preferences = (port) => ({
  "network.proxy.type": 1,
  "network.proxy.http": "127.0.0.1",
  "network.proxy.http_port": port,
  "network.proxy.ssl": "127.0.0.1",
  "network.proxy.ssl_port": port,
  "network.proxy.failover_direct": false,
  "network.proxy.allow_bypass": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.trr.mode": 5,
  "datareporting.policy.dataSubmissionEnabled": false,
  "browser.preonboarding.enabled": false,
  "browser.startup.homepage_override.mstone": "ignore",
  "browser.newtabpage.enabled": false,
  "dom.ipc.processPrelaunch.enabled": false,
});

/** Runs `work` in a blank page, and gives its result, which must be JSON. */
export async function inFirefox(work) {
  let posted;
  const answer = new Promise((resolve) => (posted = resolve));
  const server = await serve({ posted });
  server.pages.set(
    "/firefox.html",
    `<!doctype html><meta charset="utf-8"><body><script type="module">
      const reply = await (${work})().then((value) => ({ value }), (error) => ({ error: String(error) }));
      fetch("/", { method: "POST", body: JSON.stringify(reply) });
    </script>`,
  );
  const profile = mkdtempSync(join(tmpdir(), "optiscope-firefox-"));
  const lines = Object.entries(preferences(Number(new URL(server.origin).port))).map(
    ([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});`,
  );
  writeFileSync(join(profile, "user.js"), lines.join("\n"));
  const args = ["--headless", "--no-remote", "--profile", profile, `${server.origin}/firefox.html`];
  const firefox = spawn(process.env.FIREFOX ?? "firefox-esr", args, { stdio: "ignore", timeout: 100_000 });
  const ended = once(firefox, "close");
  try {
    const reply = await Promise.race([answer.then(JSON.parse), ended.then(() => ({ error: "it gave no answer" }))]);
    if (reply.error) throw new Error(`In Firefox: ${reply.error}`);
    return reply.value;
  } finally {
    firefox.kill();
    await ended.catch(() => {});
    server.close();
    rmSync(profile, { recursive: true, force: true, maxRetries: 10 });
  }
}
