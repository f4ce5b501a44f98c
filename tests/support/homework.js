// A teacher's lesson that asks for momentum. Whatever a student must not see has the word "secret" in it.

const rule = (...lines) =>
  `def step(p, g, s, t, lr=0.5, momentum=0.5):\n${lines.map((line) => `    ${line}\n`).join("")}`;

export const RULES = {
  starter: rule("return p - lr * g"),
  solution: rule("s.secret = momentum * s.secret + g", "return p - lr * s.secret"),
  reference: rule("s.secret_v = momentum * s.secret_v - g", "return p + lr * s.secret_v"),
  right: rule("s.m = g + s.m * momentum", "return p - s.m * lr"),
  /** It is right only for the options of the visible checks. */
  fitted: rule("s.m = g + s.m * 0.5", "return p - s.m * lr"),
};

export const homework = () => ({
  lesson: 2,
  id: "week-1",
  title: "Week 1",
  steps: [
    {
      title: "Momentum",
      scene: {
        version: 1,
        steps: 2,
        problem: { kind: "surface", formula: "0.5*x^2", start: [8, 3] },
        runs: [{ source: RULES.starter }],
      },
      controls: ["runs[0].source"],
      values: { gap: { read: "params.xy", versus: "reference" } },
      challenge: {
        goal: "Add momentum. You are {gap} away.",
        reference: { source: RULES.reference },
        checks: [
          { label: "Here", value: "gap", below: 1e-5 },
          { label: "Slower", value: "gap", below: 1e-5, set: { "runs[0].options": { lr: 0.25 } } },
          {
            label: "A secret problem",
            hidden: true,
            value: "gap",
            below: 1e-5,
            set: { seed: 4242, "problem.noise": { scale: 1 }, "runs[0].options": { momentum: 0.8 } },
          },
        ],
        solution: { "runs[0].source": RULES.solution },
      },
    },
  ],
});
