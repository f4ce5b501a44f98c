// A recording in the page, and stepping through a stack of logits.

import { example, fileOf, PARTS } from "../support/recording.js";
import { expect, test } from "./site.js";

function drop(page, name, bytes) {
  const give = async (element, [name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(text), (it) => it.charCodeAt(0))], name));
    element.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  };
  return page.locator("nav").evaluate(give, [name, bytes.toString("base64")]);
}

test("recordings show the spike, replay routing, share charts and outlast a reload @cpu", async ({ page, site }) => {
  const link = (name) => page.getByRole("link", { name, exact: true });
  await expect(link("Recording")).toBeHidden();
  await drop(page, "mine.optiscope", example());
  // The example's script raises the rate of this module alone, from its 152nd update.
  const spike = page.getByRole("group", { name: "Spike", exact: true });
  await expect(spike).toContainText(/layers\.1\.self_attn\.\S+ and 3 more moved first, at step 152/);
  await site.button("model.layers.1.self_attn.q_proj.weight").click();
  await expect(page.locator(".tensors")).toContainText(/q_proj.*A sample, from step 158/s);
  await expect(page.locator(".tensors .panel")).toHaveCount(5);
  await site.goTo(45);
  await expect(page.locator(".tensors")).toContainText("from step 40");

  // 256 tokens make two choices each, and a factor of 0.25 leaves 16 rows for each of 8 experts.
  await site.box("capacity_factor").fill("0.25");
  await expect(page.locator(".expert-load")).toContainText("capacity 16");

  await drop(page, "<b>other.optiscope", fileOf(PARTS));
  await expect(page.locator('[data-measure="loss"] .line')).toHaveCount(2);
  await drop(page, "broken.optiscope", Buffer.concat([example().subarray(0, 500), example().subarray(501)]));
  await expect(page.getByRole("alert")).toContainText("damaged at byte");

  await link("Routing").click();
  await expect(page.locator(".routing-input")).toBeVisible();
  await page.reload();
  await link("Recording").click();
  await expect(page.locator(".legend button")).toHaveText([/mine/, /<b>other\s*diverged at 2/]);
  await expect(site.box("capacity_factor")).toHaveValue("0.25");
  await expect(page.locator(".tensors")).toContainText("from step 40");
});

test("src takes a lone checkpoint from any address @cpu", async ({ page, site }) => {
  const checkpoint = fileOf(PARTS.filter(([{ kind }]) => ["series", "statistics"].includes(kind)));
  await site.goTo(0);
  await page.locator("optiscope-playground").evaluate(
    (it, bytes) => {
      it.setAttribute("src", URL.createObjectURL(new Blob([Uint8Array.from(bytes)])));
      return it.ready;
    },
    [...checkpoint],
  );
  await expect(page.getByRole("group", { name: "Statistics" }).getByRole("cell")).toHaveText(["", "2", "1", "−1", "3"]);
  await expect(page.locator(".map")).toBeVisible();
  await expect(site.button("Play")).toBeHidden();
  await expect(site.report()).rejects.toThrow("does not apply");
});

test("an embed's panels keep clear of each other, and say if no loss was logged @cpu", async ({ page, site }) => {
  await site.goTo(0);
  const rates = [1, 2].map((step) => [{ kind: "scalars", step, values: { lr: 0.1 } }]);
  const embed = (bytes) => {
    const figure = document.createElement("optiscope-playground");
    figure.setAttribute("src", URL.createObjectURL(new Blob([Uint8Array.from(atob(bytes), (it) => it.charCodeAt(0))])));
    figure.style.cssText = "width: 900px; --optiscope-height: 760px";
    document.body.replaceChildren(figure);
    return figure.ready;
  };
  await page.evaluate(embed, example().toString("base64"));
  const [header, stage, details] = await Promise.all(
    ["header", ".stage", ".details"].map((name) => page.locator(`.root > ${name}`).boundingBox()),
  );
  expect(header.height).toBe(0);
  expect(stage.y + stage.height).toBeLessThanOrEqual(details.y + 0.5);
  await page.evaluate(embed, fileOf(rates).toString("base64"));
  await expect(page.locator(".stage")).toContainText("No loss was logged");
  await expect(page.locator(".stage")).not.toContainText("below zero");
});

test("Routing steps through a stack of logits, or pools it @cpu", async ({ page, site }) => {
  const even = "[[1.5, 0], [0, 1.5]]";
  await drop(page, "steps.json", Buffer.from(`[${even}, ${even}, [[1.5, 0], [1.5, 0]]]`));
  await site.box("top_k").fill("1");
  const figures = page.locator(".expert-load .figures");
  await expect(figures).toContainText("1.00×");
  await site.box("axis 0").fill("2");
  await expect(figures).toContainText("2.00×");
  await page.getByRole("checkbox", { name: "axis 0" }).uncheck();
  await expect(figures).toContainText("1.33×");
});
