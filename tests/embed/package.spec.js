// The package as its users get it, in a folder outside the checkout.

import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build, createServer } from "vite";
import { root } from "../../tools/shell.js";
import { cargoTarget } from "../../tools/wasm.js";
import {
  commitSources,
  copySources,
  DIGITS,
  expect,
  expectBowl,
  expectDigits,
  figureIn,
  run,
  tag,
  test,
} from "./support.js";

/** With the checkout's Cargo folder, so that the wasm is not compiled again. */
const npm = (folder, ...args) =>
  run(folder, "npm", args, {
    CARGO_TARGET_DIR: cargoTarget(),
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
    npm_config_fund: "false",
  });

/** Each gives what `npm install` is told. */
const WAYS = {
  "npm pack"(sources) {
    const [{ filename }] = JSON.parse(npm(sources, "pack", "--json"));
    return join(sources, filename);
  },
  "a git URL": commitSources,
};

async function expectApp(page, address) {
  await page.goto(address);
  await expect(page.locator("body > output")).toHaveText("step 3");
  await expectBowl(figureIn(page));
  await expect(figureIn(page)).toHaveAttribute("data-step", "20");
  await expectDigits(figureIn(page));
  expect(page.workers()).toHaveLength(1);
}

test.describe.configure({ mode: "parallel" });

for (const [way, publish] of Object.entries(WAYS)) {
  test(`the package from ${way} works in Node, with tsc, in Vite and from a script tag`, async ({
    page,
    folder,
    host,
  }) => {
    test.setTimeout(600_000);
    const [sources, app] = [join(folder, "sources"), join(folder, "app")];
    mkdirSync(sources);
    copySources(sources);
    cpSync(join(root, "tests/embed/app"), app, { recursive: true });
    writeFileSync(join(app, "package.json"), JSON.stringify({ private: true, type: "module" }));
    npm(app, "install", publish(sources));

    expect(Number(run(app, process.execPath, ["node.js", JSON.stringify(DIGITS)]))).toBeGreaterThan(0.6);

    const lesson = "node_modules/optiscope/dist/data/lesson-learning-rate.json";
    expect(JSON.parse(run(app, "npx", ["optiscope", "handout", lesson])).steps.at(-1).challenge).toHaveProperty(
      "withheld",
    );

    const strict = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "main.ts"];
    run(app, process.execPath, [join(root, "node_modules/typescript/bin/tsc"), ...strict]);

    const config = { root: app, configFile: false, logLevel: "error" };
    const developing = await (await createServer({ ...config, server: { host: "127.0.0.1", port: 0 } })).listen();
    try {
      await expectApp(page, developing.resolvedUrls.local[0]);
      expect(existsSync(join(app, "node_modules/.vite/deps/optiscope_element.js"))).toBe(true);
      await page.goto("about:blank");
    } finally {
      await developing.close();
    }

    await build({ ...config, base: "/shop/" });
    await expectApp(page, `${(await host({ folder: join(app, "dist"), base: "/shop" })).origin}/shop/`);

    const script = '<script src="node_modules/optiscope/dist/optiscope.js" defer></script>';
    writeFileSync(join(app, "plain.html"), `<!doctype html>${script}${tag()}`);
    await page.goto(pathToFileURL(join(app, "plain.html")).href);
    await expectBowl(figureIn(page));
    await expectDigits(figureIn(page));
  });
}
