// The Python package as its users get it, in a folder outside the checkout.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createEngine } from "../../dist/index.js";
import { root } from "../../tools/shell.js";
import { dist } from "../../tools/sizes.js";
import { cargoTarget } from "../../tools/wasm.js";
import { examplesOf } from "../support/manual.js";
import { BOWL, commitSources, copySources, expect, expectBowl, figureIn, installWheel, run, test } from "./support.js";

const { HOSTS_PYTHON, WHEEL } = process.env;
const PINS = ["tests/embed/requirements-hosts.txt", "python/tests/recording/requirements-torch.txt"];

/** Runs a server while `use` has the address that it printed. */
async function serving(cwd, program, args, env, use) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  const closed = once(child, "close");
  try {
    let printed = "";
    const address = new Promise((resolve, reject) => {
      const read = (text) => {
        printed += text;
        const [found] = /http:\/\/127\.0\.0\.1:[1-9]\S+(?=\s)/.exec(printed) ?? [];
        if (found) resolve(found);
      };
      for (const stream of [child.stdout, child.stderr]) stream.on("data", read);
      closed.then(() => reject(new Error(printed)), reject);
    });
    await use(await address);
  } finally {
    child.kill();
    await closed;
  }
}

/** Each gives what `pip install` is told. */
const WAYS = {
  "a wheel": () => [...PINS.flatMap((file) => ["--constraint", join(root, file)]), WHEEL],
  "a git URL"(folder) {
    const sources = join(folder, "sources");
    copySources(sources);
    // The wheel's test installs the same dependencies.
    return ["--no-deps", `${commitSources(sources)}#subdirectory=python`];
  },
};

test.describe.configure({ mode: "parallel" });

for (const [way, publish] of Object.entries(WAYS)) {
  test(`the Python package from ${way} opens a file in the site`, async ({ page, folder }) => {
    test.setTimeout(600_000);
    run(folder, HOSTS_PYTHON, ["-m", "venv", "--without-pip", "venv"]);
    const python = join(folder, process.platform === "win32" ? "venv/Scripts/python.exe" : "venv/bin/python");
    // With the checkout's Cargo folder, so that the wasm is not compiled again.
    run(folder, HOSTS_PYTHON, ["-m", "pip", "--python", python, "install", "--no-compile", ...publish(folder)], {
      CARGO_TARGET_DIR: cargoTarget(),
      npm_config_prefer_offline: "true",
      npm_config_audit: "false",
    });
    if (way === "a wheel")
      run(folder, python, ["-c", "import safetensors, optiscope.schema; optiscope.show_routing([[0, 1]])"]);

    const file = "my bowl #1.json";
    writeFileSync(join(folder, file), JSON.stringify(BOWL));
    await serving(folder, python, ["-m", "optiscope", "--no-browser", file], {}, async (address) => {
      await page.goto(address);
      await expect(page.getByRole("textbox", { name: "Formula" })).toHaveValue(BOWL.problem.formula);
      await expectBowl(figureIn(page));
      const before = page.url();
      await page.getByRole("textbox", { name: "lr", exact: true }).fill("0.25");
      await expect(page).not.toHaveURL(before);
      await page.reload();
      await expect(page.getByRole("textbox", { name: "lr", exact: true })).toHaveValue("0.25");
      await expectBowl(figureIn(page), 0.25);
      await page.goto("about:blank");
    });
  });
}

test("JupyterLab shows the manual's figures, and Python reads the edits back", async ({ page, folder }) => {
  const link = await (await createEngine()).toLink({ ...BOWL, steps: 77 });
  const cells = [
    ...examplesOf("notebook").map(({ source }) => source),
    `linked = optiscope.show("${link}", panels="loss")\nlinked`,
    `optiscope.show(${JSON.stringify(join(dist, "data/example.optiscope"))}, panels="loss")`,
    'print("Read", figure.scene["runs"][0]["options"], linked.scene["steps"])\nfigure.scene = scene',
  ].map((source, at) => ({
    id: `c${at}`,
    cell_type: "code",
    source,
    metadata: {},
    outputs: [],
    execution_count: null,
  }));
  const metadata = { kernelspec: { name: "python3", display_name: "Python" } };
  mkdirSync(join(folder, "notes"));
  writeFileSync(join(folder, "notes/a.ipynb"), JSON.stringify({ nbformat: 4, nbformat_minor: 5, metadata, cells }));

  const homes = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"].map((name) => [name, join(folder, name)]);
  const env = { ...installWheel(folder), ...Object.fromEntries(homes), JUPYTER_TOKEN: randomUUID() };
  const options = [
    ...["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"],
    // These would reach for the network.
    ...["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"],
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
  ];
  await serving(join(folder, "notes"), HOSTS_PYTHON, ["-m", "jupyterlab", ...options], env, async (address) => {
    const command = (...args) => page.evaluate((args) => void window.jupyterapp.commands.execute(...args), args);
    const runCell = async (at) => {
      const cell = page.locator(".jp-CodeCell").nth(at);
      await cell.locator(".jp-InputPrompt").click();
      await command("notebook:run-cell");
      return cell;
    };
    await page.setViewportSize({ width: 1280, height: 3000 });
    await page.goto(`${new URL(address).origin}/lab/tree/a.ipynb?token=${env.JUPYTER_TOKEN}`);
    await expect(page.getByText("| Idle")).toBeVisible({ timeout: 90_000 });
    const [bowl, routing, linked] = [
      figureIn(await runCell(0)),
      figureIn(await runCell(1)),
      figureIn(await runCell(2)),
    ];
    await expectBowl(bowl);
    await expect(routing.getByRole("textbox", { name: "capacity_factor" })).toHaveValue("1.25");
    await expect(linked.locator(".curves")).toBeVisible();
    await expect(
      figureIn(await runCell(3))
        .locator(".curves")
        .first(),
    ).toBeVisible();

    // In a notebook, B adds a cell.
    await bowl.getByRole("button", { name: "Step", exact: true }).press("b");
    await bowl.getByRole("textbox", { name: "lr", exact: true }).fill("0.25");
    await expectBowl(bowl, 0.25);
    await expect(page.locator(".jp-CodeCell")).toHaveCount(cells.length);
    await expect(bowl.locator(".root")).toHaveCSS("color-scheme", "light");
    await command("apputils:change-theme", { theme: "JupyterLab Dark" });
    await expect(bowl.locator(".root")).toHaveCSS("color-scheme", "dark");
    await expect(page.locator("#jupyterlab-splash")).toHaveCount(0);

    await expect((await runCell(4)).locator(".jp-OutputArea")).toContainText("Read {'lr': 0.25} 77");
    await expect(bowl.getByRole("textbox", { name: "lr", exact: true })).toHaveValue("0.4");
    await page.goto("about:blank");
  });
});
