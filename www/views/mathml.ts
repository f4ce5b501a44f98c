// Typesetting a traced term as MathML, in symbols or with its numbers.

import { marked, phrase, say } from "../engine/language.js";
import "../styles/math-font.js";
import { html, mathml, type TemplateResult } from "lit-html";
import { showNumber } from "../display/format.js";
import type { Op, Quantity, Term } from "../generated/optiscope.js";

/** How tightly a piece holds together. A looser one needs brackets inside a tighter one. */
const SUM = 0;
const PRODUCT = 1;
const FRACTION = 2;
const ATOM = 3;

interface Piece {
  markup: TemplateResult;
  binding: number;
  /** It starts with a minus sign, which needs brackets anywhere but at the front. */
  negative?: boolean;
  /** It holds a stacked fraction, which brackets must grow to fit. */
  tall?: boolean;
}

export interface Style {
  numbers: boolean;
  /** Inside a fraction or an exponent, where a slash reads better than another bar. */
  cramped?: boolean;
  /** Wraps each quantity, so that it can be pointed at. */
  mark(quantity: Quantity, markup: TemplateResult): TemplateResult;
}

const COMPARISONS: Partial<Record<Op, [holds: string, fails: string]>> = {
  less: ["<", "≥"],
  less_equal: ["≤", ">"],
  equal: ["=", "≠"],
};

const name = (text: string) =>
  /^\d+$/.test(text)
    ? mathml`<mn>${text}</mn>`
    : /^[+−]$/.test(text)
      ? mathml`<mo>${text}</mo>`
      : mathml`<mi>${text}</mi>`;

/** `β_1` has a subscript, and `m̂` a hat. */
export function symbolMarkup(
  { symbol, weight }: { symbol: string; weight?: number },
  exponent?: TemplateResult,
): TemplateResult {
  const [stem = "", ...own] = symbol.split("_");
  const [letter = "", hat] = stem.split("\u0302");
  const base = hat === undefined ? name(letter) : mathml`<mover accent="true">${name(letter)}<mo>ˆ</mo></mover>`;
  const subscript = [own.join(" "), weight == null ? undefined : "xy"[weight]].filter(Boolean).join(",");
  if (exponent)
    return subscript
      ? mathml`<msubsup>${base}${name(subscript)}${exponent}</msubsup>`
      : mathml`<msup>${base}${exponent}</msup>`;
  return subscript ? mathml`<msub>${base}${name(subscript)}</msub>` : base;
}

/** Four digits, or up to six where those are the whole number, as in 0.99999. */
export function numberPiece(value: number): Piece {
  const isShort =
    Math.abs(Number(value.toPrecision(6)) - value) <= 6e-8 * Math.abs(value) &&
    /^0\.9{4}|^\d+$/.test(showNumber(value, 6));
  const [digits = "", power] = showNumber(value, isShort ? 6 : 4).split("e");
  const negative = digits.startsWith("−");
  if (!power) return { markup: mathml`<mn>${digits}</mn>`, binding: ATOM, negative };
  const scale = mathml`<msup><mn>10</mn><mn>${power}</mn></msup>`;
  const markup =
    digits === "1" ? scale : mathml`<mrow><mn>${digits}</mn><mo lspace="0" rspace="0">×</mo>${scale}</mrow>`;
  return { markup, binding: FRACTION, negative };
}

function bracketed(markup: unknown, tall = false, [open, close]: string = "()"): TemplateResult {
  return mathml`<mrow><mo stretchy=${tall} lspace="0" rspace="0">${open}</mo>${markup}<mo stretchy=${tall} lspace="0" rspace="0">${close}</mo></mrow>`;
}

function fitted(piece: Piece, binding: number, first = false): TemplateResult {
  return piece.binding < binding || (piece.negative && !first) ? bracketed(piece.markup, piece.tall) : piece.markup;
}

function applied(term: Term | undefined, op: Op): Term[] | undefined {
  return term && "apply" in term && term.apply[0] === op ? term.apply[1] : undefined;
}

function isTall(term: Term, style: Style): boolean {
  return (
    !style.cramped && "apply" in term && (term.apply[0] === "div" || term.apply[1].some((part) => isTall(part, style)))
  );
}

const isOne = (term: Term | undefined) => term !== undefined && "number" in term && term.number === 1;
const areSame = (a: Term | undefined, b: Term) => JSON.stringify(a) === JSON.stringify(b);

/** Kernels multiply by reciprocals and square by multiplying. Both are shown as people write them. */
function product(a: Term, b: Term, style: Style): Piece {
  const square = (term: Term): Term => ({ apply: ["pow", [term, { number: 2 }]] });
  const [numerator, divisor] = applied(b, "div") ?? [];
  if (isOne(numerator) && divisor) return piece({ apply: ["div", [a, divisor]] }, style);
  if (areSame(a, b)) return piece(square(a), style);
  const [factor, repeated] = applied(a, "mul") ?? [];
  if (factor && areSame(repeated, b)) return product(factor, square(b), style);
  const [left, right] = [piece(a, style), piece(b, style)];
  const startsWithDigit = (term?: Term): boolean =>
    term !== undefined && ("number" in term || startsWithDigit(applied(term, "pow")?.[0]));
  const times =
    style.numbers || startsWithDigit(b)
      ? mathml`<mo lspace="0.1em" rspace="0.1em">·</mo>`
      : mathml`<mo lspace="0.12em">&#x2062;</mo>`;
  return {
    markup: mathml`<mrow>${fitted(left, PRODUCT, true)}${times}${fitted(right, PRODUCT)}</mrow>`,
    binding: PRODUCT,
    negative: left.negative && left.binding >= PRODUCT,
  };
}

function call(routine: string, operands: Term[], style: Style): Piece {
  const [a, b] = operands;
  if (routine === "transpose" && a && !b)
    return {
      markup: mathml`<msup>${fitted(piece(a, style), ATOM)}<mi mathvariant="normal">T</mi></msup>`,
      binding: FRACTION,
    };
  if (routine === "matmul" && a && b) {
    // Python's sign, since neighbours with no sign are multiplied entry by entry.
    const [left, right] = [fitted(piece(a, style), PRODUCT, true), fitted(piece(b, style), FRACTION)];
    return { markup: mathml`<mrow>${left}<mo lspace="0.2em" rspace="0.2em">@</mo>${right}</mrow>`, binding: PRODUCT };
  }
  const list = operands.map((operand, at) => [at ? mathml`<mo>,</mo>` : "", piece(operand, style).markup]);
  return {
    markup: mathml`<mrow><mi>${routine}</mi><mo>&#x2061;</mo>${bracketed(
      list,
      operands.some((operand) => isTall(operand, style)),
    )}</mrow>`,
    binding: FRACTION,
  };
}

function operation(op: Op, operands: Term[], style: Style): Piece {
  const [a, b = a] = operands as [Term, Term?];
  const of = (term: Term) => piece(term, style);
  const inside = (term: Term) => piece(term, { ...style, cramped: true });
  switch (op) {
    case "add":
    case "sub":
      return { markup: mathml`<mrow>${summands({ apply: [op, operands] }, style)}</mrow>`, binding: SUM };
    case "mul":
      return product(a, b, style);
    case "div":
      return style.cramped
        ? {
            markup: mathml`<mrow>${fitted(of(a), PRODUCT, true)}<mo lspace="0.1em" rspace="0.1em">/</mo>${fitted(of(b), ATOM)}</mrow>`,
            binding: PRODUCT,
            negative: of(a).negative,
          }
        : { markup: mathml`<mfrac>${inside(a).markup}${inside(b).markup}</mfrac>`, binding: FRACTION };
    case "pow": {
      const exponent = inside(b).markup;
      if ("quantity" in a && !style.numbers)
        return { markup: style.mark(a.quantity, symbolMarkup(a.quantity, exponent)), binding: FRACTION };
      return { markup: mathml`<msup>${fitted(of(a), ATOM)}${exponent}</msup>`, binding: FRACTION };
    }
    case "neg":
      return { markup: mathml`<mrow><mo>−</mo>${fitted(of(a), PRODUCT)}</mrow>`, binding: PRODUCT, negative: true };
    case "sqrt":
      return { markup: mathml`<msqrt>${of(a).markup}</msqrt>`, binding: ATOM };
    case "abs":
      return { markup: bracketed(of(a).markup, false, "||"), binding: ATOM };
    case "less":
    case "less_equal":
    case "equal":
      // As a value, a comparison is 1 or 0, which square brackets say.
      return {
        markup: bracketed([of(a).markup, mathml`<mo>${COMPARISONS[op]?.[0]}</mo>`, of(b).markup], false, "[]"),
        binding: ATOM,
      };
    default:
      return call(op.replace("round_", ""), operands, style);
  }
}

function piece(term: Term, style: Style): Piece {
  if ("number" in term) return numberPiece(term.number);
  if ("routine" in term) {
    // It works on whole tensors, so this weight's numbers would not add up to its value.
    const [routine, operands, value] = term.routine;
    if (style.numbers) return numberPiece(value);
    return routine || !operands[0] ? call(routine, operands, style) : piece(operands[0], style);
  }
  if ("apply" in term) return { ...operation(...term.apply, style), tall: isTall(term, style) };
  const { quantity } = term;
  const plain = style.numbers ? numberPiece(quantity.value) : { markup: symbolMarkup(quantity), binding: ATOM };
  return { ...plain, markup: style.mark(quantity, plain.markup) };
}

/** The terms of a sum, each with its sign, so that a long line can break between them. */
export function summands(term: Term, style: Style): TemplateResult[] {
  const [left, right] = applied(term, "add") ?? applied(term, "sub") ?? [];
  if (!left || !right) return [piece(term, style).markup];
  const sign = mathml`<mo form="infix">${applied(term, "add") ? "+" : "−"}</mo>`;
  return [...summands(left, style), mathml`${sign}${fitted(piece(right, style), PRODUCT)}`];
}

/** What a rule's own flags mean when they are set, and when they are not. */
const FLAGS: Record<string, [string, string]> = {
  first: [phrase("on the first step"), ""],
};
const MIRRORED: Record<string, string> = { "<": ">", ">": "<", "≤": "≥", "≥": "≤" };

/** Why a branch was taken: a comparison with its variable first, or words. */
export function condition([term, holds]: [Term, boolean], style: Style): TemplateResult | string {
  const [op, [a, b] = []] = "apply" in term ? term.apply : [];
  const relation = op && COMPARISONS[op]?.[holds ? 0 : 1];
  if (!relation || !a || !b) return "";
  // `!=` and `not` are a comparison that equals 0.
  if (op === "equal" && "number" in b && b.number === 0 && "apply" in a && a.apply[0] in COMPARISONS)
    return condition([a, !holds], style);
  const words = "quantity" in a ? FLAGS[a.quantity.symbol] : undefined;
  if (words) return say(words[holds ? 0 : 1]);
  const [left, sign, right] = "number" in a ? [b, MIRRORED[relation] ?? relation, a] : [a, relation, b];
  const comparison = html`<math>${piece(left, style).markup}<mo>${sign}</mo>${piece(right, style).markup}</math>`;
  return html`${marked`since ${comparison}`}`;
}
