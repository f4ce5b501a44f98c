// On a phone the views and tools fold into one button, which names the open view.

const button = document.getElementById("menu") as HTMLButtonElement;

const close = () => {
  button.ariaExpanded = "false";
};

/** Call when the open view changes, or its name does. */
export function markInMenu(): void {
  button.textContent = document.querySelector("nav [aria-current]")?.textContent ?? button.textContent;
}

button.onclick = () => {
  button.ariaExpanded = String(button.ariaExpanded === "false");
};
for (const list of document.querySelectorAll("nav, #tools")) {
  list.addEventListener("click", () => {
    // What was pressed is about to be hidden, and would take the keyboard's place with it.
    if (button.ariaExpanded === "true") button.focus();
    close();
  });
}
addEventListener("keydown", ({ key }) => key === "Escape" && close());
