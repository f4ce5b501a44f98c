// The rule editor, as a test drives it.

import { expect } from "./site.js";

export function editorOf(page) {
  const [panel, code] = [page.getByRole("group", { name: "Rule editor" }), page.locator(".cm-content")];
  const settled = () => expect(panel).toHaveAttribute("aria-busy", "false");
  return {
    panel,
    code,
    settled,
    messages: panel.getByRole("status"),
    value: (line) => panel.locator(`.line-values [data-line="${line}"]`),
    async open(label) {
      await page.getByRole("button", { name: `Edit the rule of ${label}`, exact: true }).click();
      await expect(code).toBeFocused();
    },
    /** As pasting would, so that nothing is indented for it. */
    async write(text) {
      await code.press("ControlOrMeta+a");
      await code.evaluate((it, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", text);
        it.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
      }, text);
      await page.evaluate(() => new Promise(requestAnimationFrame));
      await settled();
    },
  };
}
