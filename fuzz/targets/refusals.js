/** Throws again whatever is not a typed refusal with a path. */
export function unlessRefused(error) {
  if (!["ValueError", "LimitError"].includes(error.kind) || !error.path) throw error;
}
