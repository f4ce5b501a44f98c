// Fuzzes the TypeScript readers. Jazzer.js would guide by coverage, but its binary needs a newer glibc than Debian 12's.

import { Dice } from "../tests/support/dice.js";

const MOST_KEPT = 2000;
const PIECES = [
  ...'{}[]",:.-#%\\ \n\0\x01\x1f0e…\ufeff',
  ...["null", "true", "-0", "1e999", "1e-46", "4294967296", "[]", "{}", "v1.", "%20", "\\u0000", "\\ud800", "\\u0024"],
  ...['"$"', '"NaN"', '"values"', '"data"', '"dtype"', '"__proto__"', '"toJSON"', '"Float32Array"', '"Uint8Array"'],
  ...['{"$":"NaN"}', '{"$":"Float64Array","values":[-0]}'],
];

/** Replaces a stretch, which is often one whole token, by a piece, a byte, a part of `donor` or nothing. */
function mutated(bytes, donor, dice) {
  const from = dice.whole(0, bytes.length);
  const token = /"[^"]*"|-?[\d.]+|\[[^[\]]*\]/.exec(bytes.toString("latin1", from));
  const [start, length] = token && dice.chance(0.6) ? [from + token.index, token[0].length] : [from, dice.whole(0, 4)];
  const at = dice.whole(0, donor.length);
  const piece = dice.pick([
    dice.pick(PIECES),
    dice.pick(PIECES),
    [dice.whole(0, 255)],
    donor.subarray(at, at + 40),
    [],
  ]);
  return Buffer.concat([bytes.subarray(0, start), Buffer.from(piece), bytes.subarray(start + length)]);
}

/** `fuzz` says whether an input was accepted, and such inputs are changed further. Gives the first that throws. */
export async function mutate(fuzz, seeds, seconds) {
  const seed = Number(process.env.SEED ?? Date.now() % 2 ** 31);
  const [dice, kept, end] = [new Dice(seed), seeds.map((it) => Buffer.from(it)), Date.now() + 1000 * seconds];
  let [runs, accepted] = [0, 0];
  console.log(`SEED=${seed}`);
  for (; Date.now() < end; runs++) {
    let input = dice.pick(kept);
    for (let changes = dice.whole(1, 3); changes > 0; changes--) input = mutated(input, dice.pick(kept), dice);
    try {
      if (await fuzz(input)) kept[seeds.length + (accepted++ % MOST_KEPT)] = input;
    } catch (error) {
      return { input, error };
    }
  }
  console.log(`Done ${runs} runs, of which ${accepted} were accepted.`);
}
