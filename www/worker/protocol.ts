// What a page and its Worker say to each other. A Worker asks for whatever it lacks, so a new
// one can take over from a dead one at any time.

import type { Fault } from "../engine/errors.js";
import type { Decoded } from "../engine/files.js";
import type { Reading } from "../engine/lesson/format.js";
import type {
  ComparisonRequest,
  Dialect,
  Report,
  RotaryArguments,
  RuleChoice,
  Scene,
  ScriptRequest,
  TableOptions,
} from "../engine/types.js";
import type {
  BufferSummary,
  Chart,
  CodedTable,
  Comparison,
  ContourField,
  DeviceFacts,
  ExpertView,
  Explanation,
  Holds,
  KernelReport,
  LineView,
  MemoryUse,
  NetworkSummary,
  OptimizerDialect,
  Probe,
  Recovery,
  Results,
  RoundingView,
  RoutingFile,
  RoutingReport,
  RunPosition,
  RunReport,
  Spectra,
  Tensor,
  TensorSizes,
  TensorView,
} from "../generated/optiscope.js";
import type { BenchmarkServices } from "./benchmark.js";
import type { DeviceServices } from "./device.js";
import type { EditorServices } from "./editor.js";
import type { Examination } from "./examine.js";
import type { FusionServices } from "./fusion.js";
import type { HelperServices } from "./helper.js";
import type { InstrumentServices } from "./instruments.js";
import type { RecordingServices } from "./recording.js";
import type { SweepServices } from "./sweeper.js";
import type { Task, TwinServices } from "./twins.js";
import type { WeightServices } from "./weights.js";
import type { Writing, WritingWants } from "./writer.js";

export type Pair = [number, number];
/** The span of x, then of y. */
export type Window = [Pair, Pair];

/** What is on screen. A picture with no size is not drawn. */
export interface Wants {
  lastStep: number;
  run: number;
  weight: number;
  logLoss: boolean;
  /** A span of x, along which a surface's loss is to be sampled. */
  profile?: Pair;
  tensor: number;
  cell: number;
  /** Whether only the main picture and the loss curve are to be drawn. */
  brief?: boolean;
  /** Whether playback is fast, and so wants frames often. */
  playing?: boolean;
  /** In place of steps. */
  against?: "examples" | "gradients" | "time";
  /** Whether a network's runs are to be scored on all test rows, once they have reached the step. */
  wholeTestSplit?: boolean;
  /** Which of a mixture's pictures is open, of the two that take a pass through the model. */
  specialties?: boolean;
  outputs?: boolean;
  writing?: WritingWants;
  logitSize?: Pair;
  spectraSize?: Pair;
  /** Whether the rule editor is open. */
  lines?: boolean;
  accuracySize?: Pair;
  field?: { window: Window; grid: Pair };
  probe?: Pair;
  lossSize?: Pair;
  lrSize?: Pair;
  bufferSize?: Pair;
}

export interface Position {
  figure: number;
  /** Changes whenever the scene does. */
  revision: number;
  /** Left out where the Worker should have it already, since it may hold a large table. */
  scene?: Scene;
  step: number;
}

export interface Inspection {
  run: number;
  buffers: BufferSummary[];
  explanation: Explanation;
  /** By slot. */
  charts: Record<number, Chart>;
  sharpness?: Chart;
  rounding?: RoundingView | null;
}

export interface Landscape {
  start: Pair;
  /** The largest curvature, if the surface is a quadratic. */
  sharpness?: number;
  paths: { main: Float32Array; ema: Float32Array }[];
  /** Left out while it is the same as in the last frame. `minimum` is downhill from the start, or else empty. */
  field?: ContourField & { minimum: number[] };
  probe?: Probe & { at: Pair };
  /** Evenly spaced along the span that was asked for, ends included, at the start's y. */
  profile?: Probe[];
  loss?: Chart;
  lr?: Chart;
  inspection?: Inspection;
}

/** A square grid of inputs, from the top left, out to `reach` either side of zero. */
export interface Plane {
  reach: number;
  side: number;
}

/** For the plane if there is one, and else for the summary's test rows. */
export interface Prediction {
  run: number;
  outputs: Float32Array | Float64Array;
}

export interface Training {
  run: number;
  tensor: number;
  positions: RunPosition[];
  /** The step of the checkpoint that a long replay has set out from, until the replay ends. Its first frame is of that step. */
  checkpoint?: number;
  /** The share of the test split that has been scored, while more remains. */
  tested?: number;
  /** Of that run's problem. It is left out while it is the same as in the last frame. */
  summary?: NetworkSummary;
  plane?: Plane;
  predictions: Prediction[];
  sizes?: TensorSizes | null;
  view?: TensorView;
  /** Of the open tensor, if it is a matrix. Each curve is over its largest value. */
  spectra?: Spectra & { chart: Chart };
  experts?: ExpertView;
  /** A transformer's, as is the chart of its largest attention logit. */
  writing?: Writing;
  logit?: Chart;
  rounding?: RoundingView | null;
  memory: MemoryUse[];
  loss?: Chart;
  accuracy?: Chart;
  lr?: Chart;
  /** Of the open tensor, by `grad`, `update_ratio` or a buffer's name. */
  sizeCharts: Record<string, Chart | undefined>;
}

/** What the catalog would say of a rule that a run or a group gives as its `source`. */
export interface OwnRule {
  source: string;
  dialect?: Dialect;
  variant: OptimizerDialect;
}

export interface Frame {
  /** Short of the step asked for, if getting there takes long. Some of a network's runs may then be further. */
  step: number;
  /** A recording's charts go on past its step, which is then where they are read. */
  cursor?: number;
  runs: RunReport[];
  ownRules: OwnRule[];
  devices: DeviceFacts[];
  /** The light build has none. */
  kernels?: KernelReport[];
  /** Why the CPU is standing in for the GPU, if it is. */
  fallback?: Fault;
  /** Why and from which step the CPU took over, if the GPU was lost on the way. */
  recovery?: Recovery | null;
  /** What the lines of the inspected run's rule gave. */
  lines?: LineView | null;
  /** For a network, and for a surface with seeds or a target. */
  results?: Results;
  landscape?: Landscape;
  training?: Training;
  routing?: RoutingReport;
}

/** What the light Worker has too. */
export interface LightServices {
  /** A sign of life. */
  ping(): Promise<void>;
  fitMemoryBudget(bytes: number): Promise<void>;
  frame(position: Position, wants: Wants): Promise<Frame>;
  report(position: Position): Promise<Report<object>>;
  takeReadings(scene: Scene, readings: Readonly<Record<string, Reading>>): Promise<[string, number][]>;
  release(figure: number): Promise<void>;
}

export interface Services
  extends EditorServices,
    LightServices,
    FusionServices,
    HelperServices,
    InstrumentServices,
    DeviceServices,
    RecordingServices,
    SweepServices,
    TwinServices,
    WeightServices,
    BenchmarkServices {
  readText(file: Blob): Promise<string>;
  readRouting(source: Blob | string, holds?: Holds): Promise<RoutingFile>;
  rotate(operands: RotaryArguments): Promise<Tensor>;
  exportScript(scene: Scene, request: ScriptRequest): Promise<string>;
  exportOptimizer(rule: RuleChoice): Promise<string>;
  examine(scene: Scene, topic: Examination): Promise<unknown>;
  readTable(source: Blob | string, options?: TableOptions): Promise<Decoded<CodedTable>>;
  compareRules(request: ComparisonRequest): Promise<Comparison>;
  checkLessonShape(lesson: unknown): Promise<void>;
  provideFile(name: string, bytes: Uint8Array): Promise<void>;
}

/** Of the page's memory budget: what the Worker may reserve, and what others hold that its retired runs must make way for. */
export type MemoryShares = [own: number, elsewhere: number];

/** The first message is the compiled module, and the rest are calls. */
export type Call = { id: number; method: keyof Services; args: unknown[]; memory?: MemoryShares };
/** `reserved` is the share of the budget that the Worker holds by then. */
export type Reply = { id: number; reserved?: number } & ({ result: unknown } | { fault: Fault });

/** What the figures' Worker asks of the page's pool. The page answers by calling `helped`. */
export interface Request {
  request: number;
  /** A helper's tasks all go to one Worker. */
  helper: string;
  place: number;
  /** The share of the budget that the task needs. */
  memory: number;
  task: Task;
}
