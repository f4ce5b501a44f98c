// A short name for a value, by its contents. `crypto.subtle` is missing on pages served over plain HTTP.

const known = new WeakMap<object, string>();

/** `hashOf`, worked out once. For a part of a scene, which is never changed in place. */
export function hashOfPart(part: object): string {
  const hash = known.get(part) ?? hashOf(part);
  known.set(part, hash);
  return hash;
}

/** 16 hexadecimal digits, from two 32-bit hashes. Takes plain data and typed arrays. */
export function hashOf(root: unknown): string {
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  const mix = (word: number) => {
    low = Math.imul(low ^ word, 0x85ebca6b);
    low ^= low >>> 13;
    high = Math.imul(high ^ word, 0xc2b2ae35);
    high ^= high >>> 16;
  };
  const bits = new DataView(new ArrayBuffer(8));
  const add = (value: unknown): void => {
    if (typeof value === "number") {
      bits.setFloat64(0, value);
      mix(bits.getInt32(0));
      mix(bits.getInt32(4));
    } else if (Array.isArray(value) || ArrayBuffer.isView(value)) {
      const items = value as ArrayLike<unknown>;
      add(`${value.constructor.name} ${items.length}`);
      for (let at = 0; at < items.length; at++) add(items[at]);
    } else if (typeof value === "object" && value) {
      add(Object.entries(value).filter(([, member]) => member !== undefined));
    } else {
      const text = String(value);
      mix(typeof value === "string" ? text.length : -1);
      for (let at = 0; at < text.length; at++) mix(text.charCodeAt(at));
    }
  };
  add(root);
  return [low, high].map((half) => (half >>> 0).toString(16).padStart(8, "0")).join("");
}
