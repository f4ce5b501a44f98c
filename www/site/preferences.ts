// What the site remembers of a visitor, where the browser allows it.

type Name = "language";

export function preference(name: Name): string | undefined {
  try {
    return localStorage.getItem(`optiscope.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function prefer(name: Name, value: string): void {
  try {
    localStorage.setItem(`optiscope.${name}`, value);
  } catch {
    // The choice still holds until the page is left.
  }
}
