// What a restless visitor does: any control on screen, with real pointer and key events.

/** Kinds of control, and how often each is chosen. */
const CONTROLS = [
  [8, "button, summary, [type=checkbox]"],
  [3, ".transport button"],
  [4, "select"],
  [3, "[type=range]"],
  [1, ".timeline input"],
  [4, "[type=text], textarea"],
  [3, '[tabindex="0"], [data-point], .start'],
  [1, 'a[href^="#"]'],
].flatMap(([weight, selector]) => Array(weight).fill(selector));

const GOOD_TEXTS = ["0", "1", "2", "3", "7", "20", "0.5", "0,9", "0.01", "1e-3", "−1", "4, 3", "x^2 + sin(3y) + t/99"];
const BAD_TEXTS = ["", " ", "-", "1e", "1e99", "-1e99", "2.5.1", "Infinity", "fast", "<b>x</b>", "(x", "1/0", "动量"];
const ARROWS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Shift+ArrowRight"];
const PICTURE_KEYS = [...ARROWS, "+", "-", "Enter", "Home", "End"];
const PAGE_KEYS = [...ARROWS, "Space", "Home", "Tab", "Shift+Tab", "Escape", ..."123456nbp?"];
const WIDTHS = [1440, 1440, 700, 360];

/** Runs in the page: the control that `share` picks among those that a pointer can reach. */
function reachable([selector, share]) {
  const roots = [document, document.querySelector("optiscope-playground").shadowRoot];
  const dialog = roots.map((root) => root.querySelector("dialog:modal")).find(Boolean);
  const all = (dialog ? [dialog] : roots)
    .flatMap((root) => [...root.querySelectorAll(selector)])
    // The benchmark would hold the Worker for longer than the whole walk.
    .filter((it) => it.checkVisibility() && !it.disabled && !/^(Benchmark|基准)/.test(it.textContent.trim()));
  const first = Math.floor(share * all.length);
  for (const control of [...all.slice(first), ...all.slice(0, first)]) {
    control.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    const { x, y, width, height } = control.getBoundingClientRect();
    const hit = control.getRootNode().elementFromPoint(x + width / 2, y + height / 2);
    if (!control.contains(hit)) continue;
    globalThis.chosenControl = control;
    const name = (control.ariaLabel ?? (control.closest("label") ?? control).textContent)
      .trim()
      .replace(/\s+/g, " ")
      .slice(0, 40);
    return { x, y, width, height, name, type: control.type ?? control.localName, options: control.options?.length };
  }
}

/** Makes one move, without waiting for its result, and says what it was. */
export async function move(page, random) {
  const oneOf = (choices) => choices[Math.floor(random() * choices.length)];
  const { mouse, keyboard } = page;
  const press = (key) => keyboard.press(key).then(() => key);
  const luck = random();
  if (luck < 0.08) return `press ${await press(oneOf(PAGE_KEYS))}`;
  if (luck < 0.09) {
    await page.setViewportSize({ width: oneOf(WIDTHS), height: 900 });
    return `resize to ${page.viewportSize().width}`;
  }
  if (luck < 0.11) {
    await page.evaluate(() => navigation.canGoBack && history.back());
    return "go back";
  }

  const control = await page.evaluate(reachable, [oneOf(CONTROLS), random()]);
  if (!control) return `press ${await press("Escape")}`;
  const { x, y, width, height, name, type, options } = control;
  const middle = [x + width / 2, y + height / 2];
  const anywhere = () => [x + width * random(), Math.max(1, Math.min(899, y + height * random()))];
  const drag = async (from) => {
    await mouse.move(...from);
    await mouse.down();
    await mouse.move(...anywhere(), { steps: 3 });
    await mouse.up();
    return `drag on "${name}"`;
  };
  if (options) {
    const index = Math.floor(random() * options);
    const chosen = await page.evaluateHandle(() => globalThis.chosenControl);
    // The menu may have gone, with the view that an earlier move has left.
    const [value] = await chosen.selectOption({ index }, { timeout: 2000, force: true }).catch(() => []);
    return `choose ${value} in "${name}"`;
  }
  if (type === "range") return drag(middle);
  if (/^text/.test(type)) {
    const text = oneOf(random() < 0.7 ? GOOD_TEXTS : BAD_TEXTS);
    await mouse.click(...middle);
    await press("ControlOrMeta+a");
    await (text ? keyboard.insertText(text) : press("Delete"));
    return `type "${text}" in "${name}", then ${await press(oneOf(["Enter", "Tab", "Shift"]))}`;
  }
  if (/^(button|submit|checkbox|summary|a|)$/.test(type) && !name.startsWith("Start point")) {
    await mouse.click(...middle);
    return `click "${name}"`;
  }
  if (random() < 0.4) return drag(middle);
  await mouse.click(...anywhere());
  return `click in "${name}", then ${await press(oneOf(PICTURE_KEYS))}`;
}
