// Presentation mode: everything as large as the screen has room for, with thicker lines and fewer panels.

/** The least room that the three columns need, in CSS pixels. */
const [WIDTH, HEIGHT] = [1130, 640];
/** For a screen that has no room to enlarge three columns, and gets two. */
const SMALL_SCREEN_ZOOM = 1.15;

const button = document.querySelector("[name=present]") as HTMLButtonElement;
const playground = document.querySelector("optiscope-playground") as HTMLElement;
const sides = [...document.querySelectorAll<HTMLButtonElement>("#tools .side")];

function fit(): void {
  const room = Math.min(innerWidth / WIDTH, innerHeight / HEIGHT);
  const zoom = (room > 1.1 ? room : SMALL_SCREEN_ZOOM).toFixed(3);
  const { style } = document.documentElement;
  style.setProperty("--zoom", zoom);
  // In pixels, since browsers disagree on whether zoom scales `dvh`.
  style.setProperty("--zoomed-height", `${Math.floor(innerHeight / Number(zoom))}px`);
}

let foldedOtherwise: string[] = [];

function fold(): void {
  const folded = sides.filter((side) => side.ariaPressed === "false").map(({ name }) => name);
  playground.dataset.folded = (button.ariaPressed === "true" ? folded : foldedOtherwise).join(" ");
}

/** Presenting has its own switches for the side panels. These are the ones to fold at other times. */
export function foldOutsidePresenting(names: string[]): void {
  foldedOtherwise = names;
  fold();
}

export function togglePresenting(): void {
  fit();
  button.ariaPressed = String(document.documentElement.classList.toggle("presenting"));
  fold();
}

for (const side of sides) {
  side.onclick = () => {
    side.ariaPressed = String(side.ariaPressed === "false");
    fold();
  };
}
button.onclick = togglePresenting;
addEventListener("resize", fit);
