// Tensors that stay on the GPU, and the calls that take them.

import type { Dtype, EngineHandle, Tensor, TensorHandle } from "../generated/optiscope.js";
import type { Owned } from "./owned.js";
import { provideTimings } from "./timings.js";
import type { TensorLike } from "./types.js";

const handles = new WeakMap<object, Owned<TensorHandle>>();

/** A tensor on the GPU. `engine.moveTo(tensor, "cpu")` reads it. */
export class DeviceTensor {
  readonly device = "webgpu";
  readonly shape: number[];
  readonly dtype: Dtype;
  readonly bytes: number;

  constructor(owned: Owned<TensorHandle>) {
    ({ shape: this.shape, dtype: this.dtype, bytes: this.bytes } = owned.use((handle) => handle.facts()));
    handles.set(this, owned);
  }

  async dispose(): Promise<void> {
    handles.get(this)?.free();
  }
}

export type Operand = TensorLike | DeviceTensor;

/** Takes hold of the operands at once, and lets go of them when `body` has finished. */
async function holding<T>(
  engine: Owned<EngineHandle>,
  operands: Record<string, Operand>,
  body: (...held: TensorHandle[]) => Promise<T>,
): Promise<T> {
  const held: TensorHandle[] = [];
  try {
    for (const [path, operand] of Object.entries(operands)) {
      const owned = handles.get(operand as object);
      held.push(owned?.use((it) => it.share()) ?? engine.use((handle) => handle.hold(operand, path)));
    }
    return await body(...held);
  } finally {
    for (const handle of held) engine.runtime.free(handle);
  }
}

export function multiply(engine: Owned<EngineHandle>, a: Operand, b: Operand): Promise<Tensor> {
  return holding(engine, { a, b }, async (left, right) => {
    if (engine.use((handle) => handle.productLacksGpu(left, right))) await engine.runtime.openGpu();
    if (engine.use((handle) => handle.productWantsTimings(left, right))) await provideTimings(engine.runtime);
    return engine.useAsync((handle) => handle.matmul(left, right));
  });
}

/** `adopt` gives the engine a tensor to free along with itself. */
export async function move(
  engine: Owned<EngineHandle>,
  [tensor, target, options]: [Operand, unknown, unknown],
  adopt: (handle: TensorHandle) => Owned<TensorHandle>,
): Promise<Tensor | DeviceTensor> {
  const { runtime } = engine;
  const { to, blocking } = engine.use(() => runtime.wasm.readMove(target, options));
  return holding(engine, { tensor }, async (held) => {
    if (to === "cpu") return runtime.callAsync(() => held.fetch());
    await runtime.openGpu();
    const moved = new DeviceTensor(adopt(engine.use(() => held.onGpu())));
    if (blocking) await runtime.callAsync(() => runtime.wasm.drainGpu());
    return moved;
  });
}
