// Recipes whose exported optimizer classes the recorder runs in PyTorch, on given gradients.

import { train } from "../support/drive.js";
import { fixture } from "../support/numbers.js";

const language = fixture("language");
const only = (tensors, names) => Object.fromEntries(names.map((name) => [name, tensors[name]]));
const on = (names, id, rule, rest) => ({
  id,
  rule,
  config: { params: only(language.params, names), ...rest },
  grads: language.grads.map((step) => only(step, names)),
});

/** Its names are those of the module that it is written into, and its syntax needs brackets in print. */
const AWKWARD = `
step = 0.5
State = (1, 2)

def hessian(state, x, *, k=2, by):
    state.kept_ = (state.kept_ + x) * by
    state.shape, state.T = x * k, x.T if x.ndim == 2 else x
    return -(-x) ** 2 + (2 ** -1) ** k - (x - (1 - x)) / (3 * (k / 4))

def step(p, g, s, t, lr=0.1, one=(2,), mode="a.b", *, needed, rounds=2, cap=None):
    '''Ends with a "quote"'''
    total = yield total((g * g).sum())
    s.step += g
    s._entries = s._entries + 1
    first, = one
    for _ in range(rounds):
        pass
    if not 0 < t < 3 and mode not in ("c", "d"):
        g *= first
    elif (t == 1) == (cap is not None):
        g = g[None, :][0] + hessian(s, g, by=step)
    else:
        g = (g if t > 1 else -g) if t < 9 else g
    return p - lr * needed * (g + s.step) / (total + State[1:][0])
`;

/** PyTorch's own `load_state_dict` would turn both of these into f64. */
const OTHER_DTYPES = `
def step(p, g, s, t, lr=0.1):
    if t == 1:
        s.rising, s.rough = g > 0, g.bfloat16()
    s.rough = s.rough + g.bfloat16()
    p = p - lr * s.rough.to(p.dtype) * (s.rising & (g > 0))
    s.rising = g > 0
    return p
`;

const schedule = (name, options) => ({ schedule: { schedule: name, options } });
const GROUPED = {
  options: { lr: 0.05 },
  groups: [{ params: "vector", lr: 0.2, weight_decay: 0.3 }],
  ...schedule("cosine", { num_warmup_steps: 1, num_training_steps: 8 }),
};

export const CLASS_CASES = [
  ...language.cases.map(({ id, source, expected }) => on(Object.keys(expected.params), id, { source })),
  on(["wide", "vector"], "awkward", { optimizer: "1 rule!", source: AWKWARD }, { options: { needed: 0.5 } }),
  ...["Adafactor", "LAMB", "NAdam"].map((optimizer) =>
    on(["tall", "cube", "vector"], optimizer, { optimizer }, GROUPED),
  ),
  on(
    ["tall", "vector"],
    "Prodigy",
    { optimizer: "Prodigy" },
    { ...GROUPED, groups: [{ params: "vector", weight_decay: 0.3 }] },
  ),
  on(["tall"], "state in other dtypes", { source: OTHER_DTYPES }),
  on(["square", "vector"], "SOAP", { optimizer: "SOAP" }, { ...GROUPED, options: { precondition_frequency: 2 } }),
  on(["wide"], "a cycled momentum", { optimizer: "SGD" }, schedule("OneCycleLR", { max_lr: 0.1, total_steps: 9 })),
];

/** The weights that the engine ends with. It must be in f64. */
export async function classResult(engine, { rule, config, grads }) {
  const { params } = await train(engine, { ...rule, ...config }, grads);
  return Object.values(params).flatMap(({ data }) => [...data]);
}
