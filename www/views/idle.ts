// Leaving out of the equations what has no effect. Only the display changes: the kernel still does all of it.

import type { Equation, Quantity, Term } from "../generated/optiscope.js";

const numberIn = (term: Term | undefined) => (term && "number" in term ? term.number : undefined);

/** An option that is switched off, by being 0. A learning rate of 0 is still the point of its line. */
const isOff = ({ is_option, name, value }: Quantity) => is_option && value === 0 && name !== "lr";

/** Gives `term` with each quantity replaced, and with the sums and products that then do nothing taken out. */
function rewritten(term: Term, replace: (quantity: Quantity) => Term): Term {
  if ("quantity" in term) return replace(term.quantity);
  if ("number" in term) return term;
  if ("routine" in term) {
    const [name, operands, value] = term.routine;
    return { routine: [name, operands.map((operand) => rewritten(operand, replace)), value] };
  }
  const [op, given] = term.apply;
  const operands = given.map((operand) => rewritten(operand, replace));
  const [a, b = a] = operands as [Term, Term?];
  // A number that the rule's author wrote stays as written, as in 1/x.
  const [left, right] = operands.map((operand, at) => (operand === given[at] ? undefined : numberIn(operand)));
  if (op === "mul" && (left === 0 || right === 0)) return { number: 0 };
  if (op === "div" && left === 0) return { number: 0 };
  if (op === "pow" && left === 0 && "quantity" in b && b.quantity.value > 0) return { number: 0 };
  if (op === "pow" && right === 0) return { number: 1 };
  if ((op === "add" && left === 0) || (op === "mul" && left === 1)) return { ...b };
  if ((/^(add|sub)$/.test(op) && right === 0) || (/^(mul|div)$/.test(op) && right === 1)) return { ...a };
  return { apply: [op, operands] };
}

/** Whether a line only gives a passing name to a value that keeps its own, as `d ← g` does. */
function isRenaming({ result, term, conditions }: Equation, later: Equation[], rateSlot: number): boolean {
  if (!("quantity" in term) || conditions.length) return false;
  const { symbol } = term.quantity;
  const isPassing = result.slot == null ? !result.help : result.slot === rateSlot;
  const uses = later.findLastIndex((line) => JSON.stringify(line).includes(JSON.stringify(result.symbol)));
  const changes = later.findIndex((line) => line.result.symbol === symbol);
  return isPassing && uses >= 0 && (changes < 0 || changes >= uses);
}

export function withoutIdle(equations: Equation[], rateSlot: number): Equation[] {
  const renamed = new Map<string, Quantity>();
  const rename = (quantity: Quantity): Term => ({ quantity: renamed.get(quantity.symbol) ?? quantity });
  const kept: Equation[] = [];
  for (const [at, { result, term, conditions }] of equations.entries()) {
    const line: Equation = {
      result,
      term: rewritten(term, (quantity) => (isOff(quantity) ? { number: 0 } : rename(quantity))),
      conditions: conditions.map(([test, holds]) => [rewritten(test, rename), holds]),
    };
    const source = "quantity" in line.term ? line.term.quantity : undefined;
    renamed.delete(result.symbol);
    // A line such as L ← L says nothing, unless it is the only one about L.
    if (source?.symbol === result.symbol && kept.some((earlier) => earlier.result.symbol === result.symbol)) continue;
    // A flag's line is bookkeeping. The line that tests the flag says "on the first step".
    if (result.symbol === "first" && "number" in term) continue;
    if (source && isRenaming(line, equations.slice(at + 1), rateSlot))
      renamed.set(result.symbol, { ...source, slot: source.slot ?? result.slot });
    else kept.push(line);
  }
  return kept;
}
