/** Throws again whatever is not a typed and fully worded refusal. */
export function unlessRefused(error) {
  if (!["ValueError", "LimitError"].includes(error.kind) || !error.path) throw error;
}
