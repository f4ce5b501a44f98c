// A scene as JSON and back, including what JSON has no words for: typed arrays, NaN and infinity.

import { failure, overLimit } from "./errors.js";

const ARRAYS = {
  Float32Array,
  Float64Array,
  Int8Array,
  Int16Array,
  Int32Array,
  Uint8Array,
  Uint8ClampedArray,
  Uint16Array,
  Uint32Array,
};

export interface Writing {
  /** Keeps typed arrays typed. Otherwise they become lists, and the text is indented. */
  exact: boolean;
  /** The most characters to write. */
  limit: number;
}

function numberText(value: number): string {
  if (Number.isNaN(value)) return '{"$":"NaN"}';
  // JSON has no infinity, but every reader rounds this to it.
  return Object.is(value, -0) ? "-0.0" : String(value).replace("Infinity", "1e999");
}

/** The fewest digits that give the same f32 again. */
export function shortest(single: number): number {
  for (let digits = 6; single && digits < 10; digits++) {
    const rounded = Number(single.toPrecision(digits));
    if (Math.fround(rounded) === single) return rounded;
  }
  return single;
}

const typeOf = (value: unknown): string | undefined =>
  ArrayBuffer.isView(value) ? Reflect.get(value, Symbol.toStringTag) : undefined;

/** A tensor's typed array implies its dtype, which a list must state. */
function withDtype(tensor: { data?: unknown; dtype?: unknown }): object {
  const type = typeOf(tensor.data);
  return type ? { ...tensor, dtype: tensor.dtype ?? (type.startsWith("F") ? `f${type.slice(5, 7)}` : "i32") } : tensor;
}

/** Takes a scene that the engine has accepted, whatever its keys. */
export function writeScene(scene: unknown, { exact, limit }: Writing): string {
  let written = 0;
  const counted = (text: string) => {
    written += text.length + 1;
    if (written > limit) throw overLimit("scene", written, limit, "characters");
    return text;
  };
  const write = (value: unknown, key: string, indent: string): string => {
    if (typeof value === "number" || typeof value === "bigint") {
      // In a table's column, null says the same.
      return counted(!exact && key === "values" && Number.isNaN(value) ? "null" : numberText(Number(value)));
    }
    if (typeof value !== "object" || value === null) return counted(JSON.stringify(value) ?? "null");
    const [type, inner] = [typeOf(value), `${indent}  `];
    const enclose = (open: string, parts: string[], close: string, flat: boolean) => {
      if (exact) return open + parts.join(",") + close;
      const short = parts.length < 9 && parts.join().length + indent.length < 90;
      return flat || short
        ? open + parts.join(", ") + close
        : `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${indent}${close}`;
    };
    if (type || Array.isArray(value)) {
      const items = value as ArrayLike<unknown>;
      const narrow = exact && type === "Float32Array";
      const parts: string[] = [];
      for (let index = 0; index < items.length; index++) {
        parts.push(write(narrow ? shortest(items[index] as number) : items[index], key, inner));
      }
      const list = enclose("[", parts, "]", typeof (items[0] ?? 0) !== "object");
      return exact && type && type in ARRAYS ? `{"$":"${type}","values":${list}}` : list;
    }
    const entries = value instanceof Map ? [...value] : Object.entries(exact ? value : withDtype(value));
    const parts = entries
      .filter(([, entry]) => entry !== undefined)
      .map(([name, entry]) => `${counted(JSON.stringify(name))}:${exact ? "" : " "}${write(entry, name, inner)}`);
    return enclose("{", parts, "}", false);
  };
  return write(scene, "", "");
}

/** What it doesn't know is left for the engine to refuse. */
function revive(_key: string, value: { $?: unknown; values?: unknown } | null): unknown {
  const { $: tag, values } = value ?? {};
  if (tag === "NaN") return NaN;
  const known = typeof tag === "string" && Object.hasOwn(ARRAYS, tag);
  const numbers = known && Array.isArray(values) && values.every((item) => typeof item === "number");
  return numbers ? new ARRAYS[tag as "Float64Array"](values) : value;
}

/** The result may be anything: the engine checks it. */
export function readScene(text: string, path = "scene"): unknown {
  try {
    // Trimming also drops a byte order mark.
    return JSON.parse(text.trim(), text.includes('"$"') ? revive : undefined);
  } catch (error) {
    throw failure("not_json", path, { reason: (error as Error).message });
  }
}
