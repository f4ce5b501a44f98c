// The shapes of what callers give and get. Rust checks the former, and defines the rest.

import type {
  Catalog,
  Comparison,
  DeviceFacts,
  Dialect,
  Dtype,
  Gates,
  Results,
  Routed,
  RoutingReport,
  RunReport,
  TableColumn,
  Tensor,
} from "../generated/optiscope.js";
import type { SweepRequest } from "./sweep.js";

export type { Catalog, Comparison, Dialect, Dtype, Gates, Results, Routed, TableColumn, Tensor };

type Nested = number | ArrayLike<Nested>;
export type TensorLike = Nested | { data: ArrayLike<number>; shape: readonly number[]; dtype?: Dtype };
/** Some rows of a gradient. Rows with the same index are summed. */
export interface SparseRows {
  indices: TensorLike;
  values: TensorLike;
}

export interface DeviceSettings {
  device?: "auto" | "cpu" | "webgpu";
  dtype?: "f32" | "f16" | "bf16" | "f64";
  deterministic?: boolean;
  matmul_allow_tf32?: boolean;
  conv_allow_tf32?: boolean;
  matmul_allow_hf32?: boolean;
  conv_allow_hf32?: boolean;
  matmul_format?: "default" | "fp8" | "mxfp4";
  master_weights?: boolean;
  stochastic_rounding?: boolean;
  loss_scaling?: "off" | "static" | "dynamic";
  initial_loss_scale?: number;
  loss_scale_window?: number;
  fused?: boolean;
  conv_fprop_algo?: string;
  conv_dgrad_algo?: string;
  conv_wgrad_algo?: string;
  op_compile?: boolean;
  aoe_tune_mode?: "off" | "online" | "offline";
  aoe_job_type?: "1" | "2";
  aclnn_cache?: { enable_global_cache?: boolean; cache_queue_length?: number };
}

export interface DeviceInfo extends DeviceFacts {
  reason: string;
}

/** A rule's numeric option, or an entry of one, may also be a formula in `t`. */
export type OptionValue = number | boolean | string | readonly (number | string)[] | null;
export type Options = Record<string, OptionValue | undefined>;

export interface ScheduleConfig {
  schedule: string;
  options?: Record<string, OptionValue | readonly ScheduleConfig[] | undefined>;
}

export interface ScheduleRequest extends ScheduleConfig {
  base_lr: number;
  steps: number;
  /** For ReduceLROnPlateau: the loss after each step. */
  metrics?: TensorLike;
  dialect?: Dialect;
}

export interface RuleRequest {
  optimizer: string;
  dialect?: Dialect;
}

/** A built-in rule by its name, or a rule of your own by its text. */
export interface RuleChoice {
  /** Beside a `source` it is only a name, and may be left out. */
  optimizer?: string;
  /** A function `step` in the rule language, which is a subset of Python with PyTorch. */
  source?: string;
  dialect?: Dialect;
}

/** A group that names a rule of its own starts from that rule's defaults. */
export interface Group extends RuleChoice {
  /** Names, in which `*` stands for anything. */
  params: string | readonly string[];
  [option: string]: OptionValue | undefined;
}

/** What an optimizer and a scene's run have in common. */
export interface Recipe extends RuleChoice {
  options?: Options;
  schedule?: ScheduleConfig;
  groups?: readonly Group[];
  clip?: { value?: number; norm?: number };
  ema?: { tau: number; period?: number };
  loss_scale?: number;
  grad_centralization?: boolean;
}

export interface ComparisonRequest {
  rule: Recipe;
  reference: Recipe;
  /** Whose tensors to try them on: by default a network's, which are a matrix and a vector. */
  problem?: "network" | "surface";
}

export interface OptimizerConfig extends Recipe {
  params: Record<string, TensorLike> | readonly (readonly [string, TensorLike])[];
  state?: Record<string, Record<string, TensorLike>>;
  step?: number;
  /** For stochastic rounding. */
  seed?: number;
}

export interface Tensors {
  params: Record<string, Tensor>;
  state: Record<string, Record<string, Tensor>>;
}

/** A file's bytes, or its text. */
export type FileContents = ArrayBufferLike | ArrayBufferView | string;

/** A file that is not text. */
export type BinaryFile = ArrayBufferLike | ArrayBufferView | Blob;

export interface Safetensors {
  tensors: Record<string, Tensor>;
  metadata: Record<string, string>;
}

/** What is left out is guessed. */
export interface TableOptions {
  /** Whether the first row names the columns. */
  header?: boolean;
  /** The encoding of a file's bytes, by any name that the web knows, such as `"gbk"` or `"windows-1252"`. */
  encoding?: string;
}

export interface Table {
  columns: TableColumn[];
  notes: string[];
  /** The encoding that a file's bytes were read in. */
  encoding?: string;
}

/** What a network learns from. */
export type Data =
  | { name: string; options?: Options }
  | {
      columns: readonly { name: string; kind?: TableColumn["kind"]; values: ArrayLike<number | string | null> }[];
      target: string;
      features?: readonly string[];
      task?: "classify" | "regress";
    }
  | { x: TensorLike; y: TensorLike; task: "classify" | "regress"; test?: { x: TensorLike; y: TensorLike } }
  /** Its characters are the tokens, and the last tenth is held out. */
  | { text: string }
  /** Token ids, rows × (context + 1). Each id but the last predicts the next. */
  | { sequences: TensorLike; test?: TensorLike };

export interface GatingArguments {
  /** Logits, with the experts on the last of two or three axes. */
  x: TensorLike;
  k?: number;
  /** Makes each token's gates sum to 1. */
  renorm?: boolean | 0 | 1;
  /** One for each token. A finished token keeps its gates, and gets the number of experts as its ids. */
  finished?: readonly boolean[];
}

export interface CombineArguments {
  permuted_tokens: TensorLike;
  sorted_indices: TensorLike;
  probs?: TensorLike;
}

export interface RoutingArguments {
  x: TensorLike;
  expert_idx: TensorLike;
  active_num?: number;
  expert_capacity?: number;
  expert_num?: number;
  drop_pad_mode?: number;
  expert_tokens_count_or_cumsum_flag?: number;
  expert_tokens_before_capacity_flag?: boolean;
}

export interface RotaryArguments {
  x: TensorLike;
  cos: TensorLike;
  sin: TensorLike;
  /** 0 pairs each half with the other, and 1 pairs neighbours. */
  mode?: number;
}

export interface RoutingTable {
  holds: "expert_idx" | "logits";
  tensor: Tensor;
  notes: string[];
}

/** It needs `expert_idx` or `logits`. */
export interface RoutingProblem extends Partial<RoutingArguments> {
  kind: "routing";
  logits?: TensorLike;
  /** Where the ids or logits have axes before their tokens: a place along each, or null to pool it. */
  index?: readonly (number | null)[];
  top_k?: number;
  renorm?: boolean;
  capacity_factor?: number;
}

export interface SurfaceProblem {
  kind: "surface";
  name?: string;
  /** A named surface's dials. */
  options?: Options;
  formula?: string;
  start?: readonly number[];
  noise?: { kind?: "gaussian" | "spikes"; scale?: number; probability?: number };
  /** The span of x, then of y. */
  bounds?: readonly (readonly number[])[];
}

/** As in a `config.json` of Hugging Face's Llama or Mixtral, whose other keys are accepted too. */
export interface TransformerConfig {
  hidden_size?: number;
  intermediate_size?: number;
  num_hidden_layers?: number;
  num_attention_heads?: number;
  num_key_value_heads?: number;
  head_dim?: number | null;
  vocab_size?: number;
  tie_word_embeddings?: boolean;
  rms_norm_eps?: number;
  rope_theta?: number;
  initializer_range?: number;
  pad_token_id?: number | null;
  num_local_experts?: number;
  num_experts_per_tok?: number;
  output_router_logits?: boolean;
  router_aux_loss_coef?: number;
  qk_norm?: boolean;
}

export interface NetworkProblem {
  kind: "network";
  data: Data;
  /** The characters in each example of a text. */
  context?: number;
  model: TransformerConfig & {
    kind?: "linear" | "logistic" | "mlp" | "cnn" | "moe" | "transformer";
    channels?: readonly number[];
    hidden?: readonly number[];
    activation?: "relu" | "gelu" | "tanh" | "sigmoid";
    layer_norm?: boolean;
    /** For an MLP or a transformer. */
    mup?: boolean;
    mup_base_width?: number;
    init?: "kaiming" | "xavier";
    experts?: number;
    top_k?: number;
    renorm?: boolean;
    mode?: "auto" | "dropless" | "active" | "drop_pad";
    capacity_factor?: number;
    router_noise?: number;
    balance?: "none" | "switch" | "bias";
    balance_weight?: number;
    bias_rate?: number;
    z_loss_weight?: number;
    /** First values for some or all of the parameters. */
    weights?: Record<string, TensorLike>;
  };
  batch_size?: number;
  loss?: "auto" | "cross_entropy" | "mse";
  shuffle?: boolean;
}

/** Some of a problem's settings. A null puts one back to its default. */
export type OwnProblem<Problem = SurfaceProblem | NetworkProblem> = Problem extends
  | readonly unknown[]
  | string
  | number
  | boolean
  ? Problem
  : { [Key in keyof Problem]?: OwnProblem<Problem[Key]> | null };

export interface Run extends Recipe {
  /** Merged over the scene's problem. */
  problem?: OwnProblem;
  /** The rule steps with the gradient from the worst point nearby. */
  sam?: { rho?: number; adaptive?: boolean };
  label?: string;
  device?: DeviceSettings;
  /** Options that take effect after `step` updates. */
  changes?: readonly { step: number; options: Options }[];
  /** The steps at which a language model meets a batch of its rarest token, repeated. */
  bad_batches?: readonly number[];
  /** On a surface, in place of the problem's. */
  start?: readonly number[];
  /** Its place in the palette. */
  color?: number;
  /** Drawn faintly, to compare against. */
  ghost?: boolean;
}

export interface Scene {
  version: number;
  seed?: number;
  /** Each run is repeated with `seed`, `seed + 1` and so on. */
  seeds?: number;
  steps?: number;
  /** The results say how soon each run's loss came down to this. For a network it is the test loss. */
  target_loss?: number;
  device?: DeviceSettings;
  problem: SurfaceProblem | NetworkProblem | RoutingProblem;
  runs?: readonly Run[];
  sweep?: SweepRequest;
}

export interface GenerationRequest {
  /** The run's place in the scene. By default the first. */
  run?: number;
  prompt?: string;
  /** The tokens to write after the prompt: 200 unless given. */
  length?: number;
  /** 1 unless given. At 0 the likeliest token is always taken. */
  temperature?: number;
}

export interface ScriptRequest {
  framework: Dialect;
  /** Needed unless the scene gives its own. */
  steps?: number;
}

export interface Report<RunPart = Tensors> {
  step: number;
  runs: (RunReport & RunPart)[];
  routing?: RoutingReport;
  /** Set once the GPU has been lost, with the step that the CPU carried on from. */
  device_lost?: { step: number; message: string };
}

export type Measure =
  "sharpness" | "preconditioned_sharpness" | "sharpness_limit" | "grad_norm" | "clipped" | "noise_scale";

export interface Supervision {
  /** Aborting keeps the steps that have finished. */
  signal?: AbortSignal;
  onProgress?: (progress: { step: number; done: number; total: number }) => void;
}
