// Rules' texts as people write them: every mistake has its place and a hint, and every way of saving reads the same.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { race, surfaceScene, train } from "../support/drive.js";
import { many } from "../support/limits.js";
import { fixture } from "../support/numbers.js";

const params = {
  w: [
    [1, 2, 3],
    [4, 5, 6],
  ],
};
const HEAD = "def step(p, g, s, t, lr=0.1):";
const body = (...lines) => [HEAD, ...[...lines, "return p"].map((line) => `    ${line}`)].join("\n");

const PASTED = `import torch
from torch.optim import Optimizer

»class Lion(Optimizer):
    def __init__(self, params, lr=1e-4):
        super().__init__(params, {"lr": lr})
`;

/** A text, with » where the mistake is, and a part of the message. */
const MISTAKES = {
  rule_character: [
    [body("x = g »× 2"), "U+00D7"],
    [body("x = max(1»，2)"), "ASCII"],
    [body("x =»\u00a0g"), "U+00A0"],
  ],
  rule_syntax: [
    [body("x = 2 »g"), "the end of the line"],
    [body("x = g +»"), "a value"],
    ["def step(p, g, s, t)»\n  return p", '":"'],
    [body("if t > 1:", "»p = g"), "an indented block"],
    [body("if t »= 1: p = g"), '":"'],
  ],
  rule_unclosed: [
    [body("x = »(g + 1"), "never closed"],
    [body('»"""Adam.'), '"""'],
  ],
  rule_indentation: [
    [body("x = g", "  »y = g"), "indentation"],
    [`${HEAD}\n    x = g\n\t»return p`, "tabs"],
  ],
  rule_unsupported: [
    [body("»while t > 1: pass"), "for over a range"],
    [`import »numpy as np\n${body()}`, "import torch"],
    [body("x = g »^ 2"), "**"],
    [body("f = »lambda x: x"), "outside step"],
    [body("x = [a »for a in p.shape]"), '"for"'],
    [body("x = g»[:1]"), "colon"],
    [body("x = g.max(0).»indices"), '"indices"'],
  ],
  rule_class: [[PASTED, "def step(p, g, s, t"]],
  rule_step: [
    ["»def update(p, g, s, t): return p", "needs a function step"],
    ["def »step(p, g, lr=0.1): return p", "step count"],
    ["»", "step"],
  ],
  rule_default: [
    ["def step(p, g, s, t, mode=»'\\x61'): return p", "backslash"],
    ["def step(p, g, s, t, lr=»1 / 3): return p", "lr"],
  ],
  rule_target: [
    [body("g»[0] = 1"), "torch.where"],
    [body("p.»data = g"), "attribute of the state"],
  ],
  rule_yield: [
    [`def f(x): y = »yield total(x)\n${body()}`, "Only step"],
    [body("x = »yield sum(g)"), "total"],
  ],
  rule_name: [
    [body("beta = 0.9", "x = »betta * g"), 'Did you mean "beta"'],
    [body("x = torch.»sqr(g)"), 'Did you mean "sqrt"'],
    [body("x = g.»__class__"), "Your own optimizer"],
    [body('x = »eval("1")'), '"eval"'],
  ],
  rule_call: [
    [body("x = g.»sqrt"), "brackets"],
    [body("x = g.»shape()"), "brackets"],
    [body("x = »lr(g)"), "brackets"],
  ],
  rule_unassigned: [
    [body("m = 0.9 * »m + g"), "write s.m."],
    [body("if t > 1: u = g", "p = p - »u"), "every branch"],
  ],
  rule_in_place: [[body("s.m.»mul_(0.9)"), "s.m = beta * s.m + g"]],
  rule_alias: [
    [body("old = p", "p »-= g", "p = p + old"), "x = x - y"],
    [body("s.m = s.m + g", "m = s.m", "m »*= 0.9"), "x = x * y"],
    [body("s.last = p", "p »-= g"), "another name"],
    [body("x = g.T", "x »+= 1", "p = p - g"), "another name"],
    [body("if t == 1: s.a = s.b = g * 1", "else: s.a »+= g"), "another name"],
    [body("u = g if t > 2 else p", "u »+= 1"), "another name"],
    [`def unit(x):\n  x »/= x.norm()\n  return x\n${body("p = g + unit(g)")}`, "another name"],
  ],
  rule_arguments: [
    [body("x = g.»sum(axes=0)"), "sum(dim=…, keepdim=…)"],
    [`def f(a, b): return a\n${body("x = »f(g)")}`, "f(a, b)"],
  ],
  rule_unpacking: [[body("»a, b, c = p.shape"), "3 values"]],
  rule_type: [
    [body("x = torch.»maximum(g, 0.0)"), ".clamp"],
    [body("»if g > 0: p = g"), "torch.where"],
    [body("x = 1 »- (g > 0)"), ".to(p.dtype)"],
    [body("for i in »range(4 / 2): pass"), "//"],
    [body('»s.m = "text"'), "a string"],
  ],
  rule_dtypes: [[body("x = g.bfloat16() »@ g.T"), "dtype"]],
  rule_shapes: [
    [body("x = g »@ g"), "[2, 3] and [2, 3]"],
    [body("x = g »- g.mean(1)"), "keepdim"],
    [body("x = g.»reshape(4, -1)"), "[2, 3]"],
    [body("x = g.sum(0)", "x »+= g"), "[3] and [2, 3]"],
  ],
  rule_rank: [
    [body("x = torch.linalg.»eigh(g)"), "a square matrix"],
    [body("x = s.q »@ g"), "shape []"],
  ],
  rule_side: [[body("x = torch.»eye(0)"), "at least 1"]],
  rule_index: [
    [body("x = g.»sum(2)"), "there are 2"],
    [body("x = p.shape»[2]"), "p.ndim"],
  ],
  rule_unsettled: [
    [body("s.»x = torch.outer(s.x.flatten(), g.flatten())"), "from [1, 6] to [6, 6]"],
    [body("s.»x = (s.x + 1).unsqueeze(0)"), "from [1] to [1, 1]"],
  ],
  rule_varying_shape: [
    [body("n = s.m.»ndim", "s.m = g"), "zeros_like"],
    [body("n = (s.m + 1).»sum()", "s.m = g"), "zeros_like"],
    [body("if t % 5 == 0: s.m = g", "if t > 1: n = s.m.»numel()"), "zeros_like"],
  ],
  rule_branches: [
    [body("x = g »if t > 1 else g.T"), "different shapes"],
    [body("»if t > 1: x = 1", "else: x = None", "y = x"), "types"],
  ],
  rule_not_fixed: [[body("for i in »range(t): pass"), "not on t"]],
  rule_recursion: [[`def f(x): return h(x)\ndef h(x): return »f(x)\n${body("p = f(p)")}`, "f calls itself"]],
  rule_result: [
    [`${HEAD}\n  »p = p - g`, "[2, 3]"],
    [`${HEAD}\n  »return g.sum(0)`, "[2, 3]"],
  ],
  rule_needs_hessian: [[body("h = »yield curvature()"), "only in a scene"]],
  over_limit: [
    [body("x = torch.»eye(10000)"), "values"],
    [body("for i in »range(10**9): pass"), "entries"],
  ],
};

async function faultOf(call) {
  const error = await call.then(
    () => ({}),
    (thrown) => thrown,
  );
  const { path, line, column, message } = error;
  return { code: error[Symbol.for("optiscope.fault")]?.code, path, line, column, message };
}

test("a mistake is refused at its line and column, with a hint, and changes nothing", async () => {
  const engine = await createEngine();
  const config = { source: body("s.m = 0.5 * s.m + g", "p = p - lr * s.m"), params };
  const [expected, running] = [await train(engine, config, [params, params]), await engine.optimizer(config)];
  await running.step(params);
  for (const [code, mistakes] of Object.entries(MISTAKES)) {
    for (const [marked, hint] of mistakes) {
      const before = marked.split("»")[0].split("\n");
      const place = { path: "source", line: before.length, column: before.at(-1).length + 1 };
      const fault = await faultOf(engine.optimizer({ source: marked.replace("»", ""), params }));
      expect.soft(fault, marked).toEqual({ code, ...place, message: expect.stringContaining(hint) });
      expect.soft(fault.message).toContain(`Line ${place.line}, column ${place.column}: `);
    }
  }
  await running.step(params);
  expect(await running.read()).toEqual(expected);
});

test("text that would take for ever, or overflow the stack, meets a limit", async () => {
  const engine = await createEngine();
  const doubling = many(24, (at) => `def f${at + 1}(x): return f${at}(x) + f${at}(x)`);
  const chain = many(200, (at) => `def f${at + 1}(x): return f${at}(x)`);
  for (const source of [
    body("for i in range(999):", "  for j in range(999):", "    for k in range(999): pass"),
    ["def f0(x): return 1", ...doubling, body("x = f24(1)")].join("\n"),
    ["def f0(x): return x", ...chain, body("p = f200(p)")].join("\n"),
    body("for i in range(99):", "  for j in range(99): x = range(999)"),
    body("x = 1", "for i in range(99): x = (x, x)"),
    body("x = 1", "for i in range(999): x = (x,)"),
    body(`x = ${"0 < (".repeat(30)}1${") < 2".repeat(30)}`),
    body(`x = ${"-".repeat(9000)}g`),
    body(`x = g${" + g".repeat(4000)}`),
    body(`x = g${".T".repeat(9000)}`),
    body("if t == 1: pass", ...many(900, () => "elif t: pass")),
    body("for i in range(999):", "  for j in range(999):", "    if t == 999 * i + j: return g"),
  ]) {
    const fault = await faultOf(engine.optimizer({ source, params }));
    expect.soft(fault, source.slice(0, 120)).toMatchObject({ code: "over_limit", line: expect.any(Number) });
  }
});

test("a rule reads the same however it was saved", async () => {
  const engine = await createEngine();
  const { source, ...rest } = fixture("rules").cases.find(({ id }) => id === "cautious Adam");
  const result = (text) => train(engine, { source: text, params: rest.params }, rest.grads);
  const expected = await result(source);
  for (const saved of [
    `\ufeff${source.replaceAll("\n", "\r\n")}`,
    source.replaceAll("\n", "\r"),
    source.replaceAll("    ", "\t").trimEnd(),
    `\n${source.replace(/^/gm, "      ")}`,
    source.replaceAll("\n", " \t\n\n  # 注释\n"),
  ]) {
    expect(await result(saved), JSON.stringify(saved)).toEqual(expected);
  }
});

test("a surface gives a rule its Hessian, and the Hessian's diagonal", async () => {
  const engine = await createEngine({ dtype: "f64" });
  // The Hessian is [[4, 1], [1, 2]], and at the start the gradient is [2, -3].
  const bowl = { formula: "2x^2 + x*y + y^2", start: [1, -2] };
  const sources = [
    body("h = yield hessian()", "p = p - torch.linalg.solve(h, g)"),
    body("h = yield hessian()", "p = p - h @ g"),
    body("p = p - g / (yield curvature())"),
  ];
  const { runs } = await race(
    engine,
    surfaceScene(
      bowl,
      sources.map((source) => ({ source })),
    ),
    1,
  );
  const close = (point) => point.map((value) => expect.closeTo(value, 12));
  expect(runs.map((run) => [...run.params.xy.data])).toEqual(
    [
      [0, 0],
      [-4, 2],
      [0.5, -0.5],
    ].map(close),
  );
});
