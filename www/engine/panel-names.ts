// The names that `panels` may hold.

const SHARED = ["loss", "results", "moments", "equation", "controls", "device"];

export const INSTRUMENTS = ["sharpness", "grad_norm", "noise_scale", "singular_values", "loss_plane"] as const;
export type Instrument = (typeof INSTRUMENTS)[number];

/** By the kind of problem. */
export const PANELS_OF = {
  surface: ["surface", "sweep", ...SHARED],
  network: ["network", "routing", "sweep", ...SHARED, ...INSTRUMENTS],
  routing: ["routing", "rotary", "controls", "device"],
  recording: ["routing", "loss", "moments", "controls"],
};

export const PANELS = [...new Set(Object.values(PANELS_OF).flat())];

/** Takes a list that is separated by spaces or commas. */
export const panelNames = (text: string | null | undefined): string[] => text?.split(/[\s,]+/).filter(Boolean) ?? [];
