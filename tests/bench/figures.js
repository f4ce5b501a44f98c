// How measured times are summed up and written.

export const digits = (value) => String(Number(value.toPrecision(3)));
export const shown = (ms) => (ms < 1 ? `${digits(1000 * ms)} µs` : `${digits(ms)} ms`);

export const quartiles = (values) =>
  [0.25, 0.5, 0.75].map((share) => values.toSorted((a, b) => a - b)[Math.floor(share * values.length)]);
