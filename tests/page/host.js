// A page of the test's own, with elements in it.

const MODULE = '<script type="module" src="/dist/element.js"></script>';

export const tag = (scene, attributes = "", children = "") =>
  `<optiscope-playground scene='${JSON.stringify(scene)}' ${attributes}>${children}</optiscope-playground>`;

/** Gives the first element. */
export async function host({ page, server }, body, lang = "en") {
  const head = `<!doctype html><html lang="${lang}"><meta charset="utf-8"><link rel="icon" href="data:,">`;
  server.pages.set("/host.html", head + MODULE + body);
  await page.goto(`${server.origin}/host.html`);
  return page.locator("optiscope-playground").first();
}
