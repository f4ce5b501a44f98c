// Short ways to take an engine through a whole job.

/** What `read` gives after a step with each of `gradients`. */
export async function train(engine, config, gradients, losses = []) {
  const optimizer = await engine.optimizer(config);
  await Promise.all(gradients.map((each, step) => optimizer.step(each, { loss: losses[step] })));
  const reading = await optimizer.read();
  await optimizer.dispose();
  return reading;
}

export const surfaceScene = (problem, runs, rest) => ({
  version: 1,
  problem: { kind: "surface", ...problem },
  runs,
  ...rest,
});

/** The report after `steps` steps. */
export async function race(engine, scene, steps) {
  const experiment = await engine.experiment(scene);
  await experiment.advance(steps);
  const report = await experiment.report();
  await experiment.dispose();
  return report;
}

/** The error that a call rejects with, as plain data. */
export const refusal = (call) =>
  call.then(
    () => ({ kind: "none" }),
    ({ kind, path, column, message }) => ({ kind, path, column, message }),
  );

/** These ask a scene's problem for its curvature. */
export const standsAlone = ({ optimizer }) => !["Sophia", "Newton"].includes(optimizer);

/**
 * Every optimizer of the catalog in each dialect: once plain, and once with all its switches, its
 * momentum and its decay on.
 */
export function everyRecipe(catalog) {
  const recipes = catalog.optimizers.flatMap(({ name, dialects }) =>
    dialects.flatMap(({ dialect, options }) => {
      const amounts = { momentum: 0.8, weight_decay: 0.05 };
      const switched = options
        .map((option) => [option.name, option.kind === "flag" ? !option.default[0] : amounts[option.name]])
        .filter(([, value]) => value !== undefined);
      return [[], switched].map((more) => ({
        optimizer: name,
        dialect,
        // From its usual first estimate, Prodigy's steps at this rate would be lost in f32.
        options: { lr: 0.01, ...(name === "Prodigy" && { d0: 1 }), ...Object.fromEntries(more) },
      }));
    }),
  );
  if (recipes.length === 0) throw new Error("The catalog lists no optimizer.");
  return recipes;
}
