// The site's address, Share, and saved pictures.

import { readFileSync } from "node:fs";
import jsQR from "jsqr";
import { RELEASED, released } from "../support/released.js";
import { bowl, expect, test } from "./site.js";

test.skip(({ webgpu }) => webgpu, "The device makes no difference here.");

const race = released("race");
const rateOf = async (site) => (await site.scene()).runs[0].options.lr;
const entries = (page) => page.evaluate(() => history.length);

async function saved(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return readFileSync(await download.path());
}

async function openShare(site, tab) {
  await site.button("Share").click();
  await site.button(tab).click();
}

test("the address follows the scene, through a drag, Back, Forward and a reload", async ({ page, site }) => {
  const before = await entries(page);
  const { x, y, width, height } = await site.run(0).getByRole("slider").first().boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + width / 5, y + height / 2, { steps: 20 });
  await page.mouse.up();
  const dragged = await rateOf(site);
  expect(dragged).toBeLessThan(0.01);
  await page.getByRole("link", { name: "Routing" }).click();
  await expect(page).toHaveURL(/#routing$/);
  expect(await entries(page)).toBe(before + 2);

  await page.goBack();
  await expect(page).toHaveURL(/#v1\./);
  await expect.poll(() => site.scene().then((it) => it.runs?.[0].options.lr)).toBe(dragged);
  await page.goBack();
  await expect.poll(() => rateOf(site)).toBe(0.1);
  await page.goForward();
  await expect.poll(() => rateOf(site)).toBe(dragged);
  await page.reload();
  expect(await rateOf(site)).toBe(dragged);
  await expect(page.getByRole("link", { name: "Landscape" })).toHaveAttribute("aria-current", "page");
});

test("an edit that is made as a view first appears reaches the address", async ({ page, site }) => {
  await page.locator("optiscope-playground").evaluate((element) => {
    globalThis.events = [];
    for (const name of ["scenechange", "ready"]) element.addEventListener(name, () => globalThis.events.push(name));
    const observer = new MutationObserver(() => {
      if (element.scene.problem.kind !== "network" || !element.shadowRoot.querySelector(".of-network")) return;
      observer.disconnect();
      const box = element.shadowRoot.querySelector('.run input[aria-label="lr"]');
      box.value = "0.02";
      for (const name of ["input", "change"]) box.dispatchEvent(new Event(name));
    });
    observer.observe(element.shadowRoot, { subtree: true, childList: true });
  });
  await page.getByRole("link", { name: "Network" }).click();
  await expect.poll(() => page.evaluate(() => globalThis.events)).toEqual(["scenechange", "ready"]);
  await expect(page).toHaveURL(/#v1\./);
  await page.reload();
  expect(await rateOf(site)).toBe(0.02);
});

test("released links and the views' names open", async ({ page, site }) => {
  for (const { link, scene } of RELEASED) {
    await page.evaluate((link) => location.assign(`#${link}`), link);
    await expect.poll(site.scene).toEqual(scene);
  }
  for (const name of ["Experts", "Sweep"]) {
    await page.evaluate((name) => location.assign(`#${name}`), name.toLowerCase());
    await expect(page.getByRole("link", { name })).toHaveAttribute("aria-current", "page");
  }
});

test("a bad link gives a message, and keeps the scene", async ({ page, site, server }) => {
  await site.show({ problem: bowl, runs: [{ optimizer: "SGD", options: { lr: 0.25 } }] });
  await expect(page).toHaveURL(/#v1\./);
  const address = page.url();
  await page.evaluate((link) => location.assign(`#${link}`), race.link.slice(0, 40));
  await expect(page.getByRole("alert")).toContainText("cut short");
  expect(await rateOf(site)).toBe(0.25);
  await expect(page).toHaveURL(address);

  await page.goto(`${server.origin}/blank.html`);
  await page.goto(`${server.origin}/dist/site/#v7.abc`);
  await expect(page.getByRole("alert")).toContainText("newer Optiscope");
  expect((await site.scene()).problem.name).toBe("beale");
});

test("data too large for the address goes by file, with its missing cells", async ({ page, site }) => {
  const values = Array.from({ length: 9000 }, (_, row) => (row === 3 ? NaN : Math.sin(row)));
  const columns = [
    { name: "a", values },
    { name: "b", values: values.map((_, row) => row % 7) },
  ];
  const problem = { kind: "network", data: { columns, target: "b" }, model: { kind: "linear" } };
  await site.show({ problem, runs: [{ optimizer: "SGD" }] }, 3);
  const { loss } = (await site.report()).runs[0];
  await expect(page.getByRole("alert")).toContainText("too large for the address");
  const buffer = await saved(page, site.button("Save scene file"));
  expect(JSON.parse(buffer).problem.data.columns[0].values.slice(2, 4)).toEqual([Math.sin(2), null]);

  await page.evaluate(() => location.assign("#network"));
  await expect(site.menu("Data")).toHaveValue("digits");
  await openShare(site, "File");
  const pick = (buffer) =>
    page.getByLabel("Scene file").setInputFiles({ name: "s.json", mimeType: "text/plain", buffer });
  await pick(buffer.subarray(0, 500));
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("not valid JSON");
  expect((await site.scene()).problem.data).toEqual({ name: "digits" });
  await pick(Buffer.from(`\ufeff${buffer}`, "utf16le"));
  await expect(page.getByRole("dialog")).toBeHidden();
  await site.goTo(3);
  expect((await site.report()).runs[0].loss).toBe(loss);
});

test("Share gives a link, its code, snippets and a script, and a dropped file opens", async ({
  page,
  site,
  server,
}) => {
  const { scene, path } = released("formula");
  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "scene.json"));
      return transfer;
    },
    readFileSync(path, "utf8"),
  );
  await page.locator(".stage").dispatchEvent("drop", { dataTransfer });
  await expect(page).toHaveURL(/#v1\./);
  expect(await site.scene()).toEqual(scene);

  await openShare(site, "Link");
  await expect(site.box("Link")).toHaveValue(page.url());
  const shot = (await page.getByRole("img", { name: "QR code" }).screenshot()).toString("base64");
  const pixels = await page.evaluate(async (shot) => {
    const pen = new OffscreenCanvas(400, 400).getContext("2d");
    pen.drawImage(await createImageBitmap(await (await fetch(`data:image/png;base64,${shot}`)).blob()), 0, 0);
    return Array.from(pen.getImageData(0, 0, 400, 400).data, (byte) => String.fromCharCode(byte)).join("");
  }, shot);
  expect(jsQR(new Uint8ClampedArray(Buffer.from(pixels, "latin1")), 400, 400).data).toBe(page.url());

  await site.button("Python").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("no f64");
  await site.button("PyTorch").click();
  expect(String(await saved(page, site.button("Save script")))).toContain("STEPS = 200");

  await site.button("Embed").click();
  await expect(page.getByRole("group", { name: "Preview" }).locator(".legend")).toContainText("<b>🙂");
  const script = await site.box("Snippet").inputValue();
  await site.button("Iframe").click();
  await expect(site.box("Snippet")).toHaveValue(/<iframe [^>]*allow="clipboard-write"/);
  server.pages.set(
    "/article.html",
    `<!doctype html><link rel="icon" href="data:,">${script}${await site.box("Snippet").inputValue()}`,
  );
  await page.goto(`${server.origin}/article.html`);
  for (const holder of [page, page.frameLocator("iframe")]) {
    expect(await holder.locator("optiscope-playground").evaluate((it) => it.ready.then(() => it.scene))).toEqual(scene);
  }
});

test("the first click after typing Steps saves or copies the script for them", async ({ page, site, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await openShare(site, "Python");
  await site.box("Steps in the script").fill("7");
  expect(String(await saved(page, site.button("Save script")))).toContain("STEPS = 7\n");
  await site.box("Steps in the script").fill("8");
  await site.button("Copy script").click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toContain("STEPS = 8\n");
});

test("a chart saves as SVG, PNG and CSV, in which labels stay text", async ({ page, site }) => {
  const labels = ["=1+1", '</text><script>alert("x")</script>\u0001, -2'];
  await site.show(
    { problem: bowl, runs: labels.map((label) => ({ label, optimizer: "SGD", options: { lr: 0.125 } })) },
    300,
  );
  await site.button("Data table and export: Loss").click();
  const svg = String(await saved(page, site.button("Save SVG")));
  const [tags, texts] = await page.evaluate((svg) => {
    const all = [...new DOMParser().parseFromString(svg, "image/svg+xml").querySelectorAll("*")];
    return [all.map((it) => it.localName), all.filter((it) => it.localName === "text").map((it) => it.textContent)];
  }, svg);
  expect(tags.filter((name) => !["svg", "title", "g", "rect", "path", "text", "clipPath"].includes(name))).toEqual([]);
  expect(texts).toEqual(expect.arrayContaining(["Loss", "step", "100", "=1+1", labels[1].replace("\u0001", "\ufffd")]));
  expect(svg).toContain('stroke="#0072b2"');
  const png = await saved(page, site.button("Save PNG"));
  expect([png.toString("latin1", 1, 4), png.readUInt32BE(16)]).toEqual(["PNG", 2560]);

  const [header, ...rows] = String(await saved(page, site.button("Save CSV")))
    .trimEnd()
    .split("\r\n");
  expect(header).toBe(`\ufeffstep,'=1+1,"</text><script>alert(""x"")</script>\u0001, -2"`);
  expect(rows).toHaveLength(301);
  // Each step multiplies x by 0.975 and y by 0.5.
  const [step, loss] = rows[7].split(",").map(Number);
  expect(step).toBe(7);
  expect(loss).toBeCloseTo(0.1 * (5 * 0.975 ** 7) ** 2 + 2 * (2 * 0.5 ** 7) ** 2, 5);

  await page.keyboard.press("Escape");
  await site.button("Data table and export: Loss surface").click();
  expect(String(await saved(page, site.button("Save SVG")))).toMatch(/<image [^>]*data:image\/png/);
});

test("a network's buffers save in full", async ({ page, site }) => {
  await site.show(released("table").scene, 4);
  const { params, state } = (await site.report()).runs[0];
  await openShare(site, "File");
  const lines = String(await saved(page, site.button("Save weights and buffers as CSV")))
    .trimEnd()
    .split("\r\n");
  expect(lines[0]).toBe("\ufeffrun,tensor,index,weight,square_avg");
  expect(lines).toHaveLength(1 + Object.values(params).reduce((sum, { data }) => sum + data.length, 0));
  expect(lines).toContain(
    `RMSprop,fc2.weight,3,${params["fc2.weight"].data[3]},${state["fc2.weight"].square_avg.data[3]}`,
  );
});

test("a saved heatmap keeps its hatching and its marked cell, and says whose it is", async ({ page, site }) => {
  const savedPicture = async (title) => {
    await site.button(`Data table and export: ${title}`).click();
    const svg = String(await saved(page, site.button("Save SVG")));
    await page.keyboard.press("Escape");
    return svg;
  };
  await site.show(released("table").scene, 4);
  const tensor = await savedPicture("fc1.weight and its buffers");
  expect(tensor).toMatch(/>RMSprop · [^<]* · step 4</);
  expect(tensor).toMatch(/<rect [^>]*fill="none"[^>]*stroke-width="2"/);

  // Above a rate of 0.5 the runs diverge, and their cells are hatched.
  const sweep = {
    x: { option: "lr", from: 0.1, to: 9, count: 4 },
    y: { option: "momentum", from: 0, to: 0.5, count: 2 },
  };
  await site.show({ problem: bowl, runs: [{ optimizer: "SGD" }], steps: 100, sweep }, 7);
  await expect(page.locator(".sweep")).toHaveAttribute("aria-busy", "false");
  const swept = await savedPicture("Sweep of SGD");
  expect(swept).toMatch(/<path d="(M[\d. ]+l-([\d.]+) \2){40}/);
  expect(swept).not.toContain("step 7");
});

test("Share keeps its element's language, and its snippet stays English", async ({ page, site }) => {
  await page.locator("optiscope-playground").evaluate((it) => it.setAttribute("lang", "zh-CN"));
  await site.button("分享").click();
  await site.button("嵌入").click();
  await expect(site.box("代码片段")).toHaveValue(/^[ -~\n]+panels="surface loss"[ -~\n]+$/);
  await site.button("文件").click();
  const file = { name: "a.json", mimeType: "text/plain", buffer: Buffer.from("v1.AAAA") };
  await page.getByLabel("场景文件").setInputFiles(file);
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("链接");
  await site.button("关闭").click();
  await expect(page.getByRole("dialog")).toHaveCount(0);
});

test("a rule of your own is offered as a class, and in the script @cpu", async ({ page, site }) => {
  const source = "def step(p, g, s, t, lr=0.01):\n    return p - lr * g.sign()";
  await site.show({ problem: bowl, runs: [{ optimizer: "Adam" }, { optimizer: "Signum", source }] });
  await openShare(site, "Python");
  await expect(page.getByRole("region", { name: "Script" })).toContainText("optimizer = SignumOptimizer(");
  await site.button("Optimizer class").click();
  expect(String(await saved(page, site.button("Save class")))).toContain("class SignumOptimizer(");
  await site.menu("Rule to export").selectOption({ label: "Adam" });
  await expect(page.getByRole("region", { name: "Optimizer class" })).toContainText("class AdamOptimizer(");
});

test("a script that bf16 rules out is offered in f32", async ({ page, site }) => {
  await site.show({ problem: bowl, device: { dtype: "bf16", master_weights: true }, runs: [{ optimizer: "Adam" }] });
  await openShare(site, "Python");
  await site.button("Write it in f32").click();
  await expect(page.getByRole("region", { name: "Script" })).toContainText("torch.float32");
  expect((await site.scene()).device.dtype).toBe("bf16");
});
