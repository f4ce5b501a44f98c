// The surface in three dimensions: a WebGL2 mesh, and the same projection for what is drawn over it.

import type { ContourField } from "../generated/optiscope.js";
import type { Camera, Projection } from "../state/camera.js";
import type { Pair } from "../worker/protocol.js";
import { groundColours, sharpen } from "./contour-canvas.js";
import fragmentShader from "./relief.frag?raw";
import vertexShader from "./relief.vert?raw";

export { reliefAxes } from "./relief-axes.js";

/** The model's height, where the longer side of its base is 2. */
const HEIGHT = 0.7;

type Vector = [number, number, number];

const dot = (a: Vector, b: Vector) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** An orthographic view of a field. Model space is centred on the middle of its box. */
export class Relief implements Projection {
  readonly base: Pair;
  /** The screen's right, its up, and the way to the viewer. */
  readonly axes: [Vector, Vector, Vector];
  readonly pixelsPerUnit: number;

  constructor(
    readonly field: ContourField,
    readonly size: Pair,
    { turn, tilt }: Camera,
  ) {
    this.base = size.map((side) => (2 * side) / Math.max(...size)) as Pair;
    const [cos, sin, level, raised] = [Math.cos(turn), Math.sin(turn), Math.cos(tilt), Math.sin(tilt)];
    this.axes = [
      [cos, -sin, 0],
      [sin * raised, cos * raised, level],
      [-sin * level, -cos * level, raised],
    ];
    // Fitted for every turn, so that the model keeps its size as it goes round.
    const diagonal = Math.hypot(...this.base);
    this.pixelsPerUnit = 0.98 * Math.min(size[0] / diagonal, size[1] / (diagonal * raised + HEIGHT * level));
  }

  /** From 0 to 1 across the field, along each axis. */
  #shares(x: number, y: number): Pair {
    const [[left, right], [bottom, top]] = this.field.window;
    return [(x - left) / (right - left), (y - bottom) / (top - bottom)];
  }

  /** NaN off the field, and where the loss has no value. */
  #height(across: number, up: number): number {
    if (!(across >= 0 && across <= 1 && up >= 0 && up <= 1)) return NaN;
    const { heights, grid } = this.field;
    const [x, y] = [across * (grid[0] - 1), up * (grid[1] - 1)];
    const [column, row] = [Math.min(Math.floor(x), grid[0] - 2), Math.min(Math.floor(y), grid[1] - 2)];
    const along = (first: number) =>
      (heights[first] ?? 0) * (1 + column - x) + (heights[first + 1] ?? 0) * (x - column);
    return along(row * grid[0] + column) * (1 + row - y) + along((row + 1) * grid[0] + column) * (y - row);
  }

  /** On the surface, unless a height from 0 to 1 is given. */
  pixelFromPoint(x: number, y: number, given?: number): Pair {
    const [across, up] = this.#shares(x, y);
    const height = given ?? this.#height(across, up);
    const model: Vector = [(across - 0.5) * this.base[0], (up - 0.5) * this.base[1], (height - 0.5) * HEIGHT];
    const [right, upwards] = this.axes;
    return [
      this.size[0] / 2 + dot(model, right) * this.pixelsPerUnit,
      this.size[1] / 2 - dot(model, upwards) * this.pixelsPerUnit,
    ];
  }

  /** Walks from the point towards the viewer, looking for higher ground. */
  hides(x: number, y: number): boolean {
    const [across, up] = this.#shares(x, y);
    const [dx, dy, dz] = this.axes[2];
    const from = this.#height(across, up);
    for (let gone = 0.03; gone < 2.5 && from + (gone * dz) / HEIGHT < 1; gone += 0.04) {
      const ground = this.#height(across + (gone * dx) / this.base[0], up + (gone * dy) / this.base[1]);
      if (ground > from + (gone * dz) / HEIGHT + 0.02) return true;
    }
    return false;
  }
}

const programs = new WeakMap<WebGL2RenderingContext, WebGLProgram>();

function programFor(gl: WebGL2RenderingContext): WebGLProgram {
  const known = programs.get(gl);
  if (known && gl.isProgram(known)) return known;
  const program = gl.createProgram();
  for (const [kind, source] of [
    [gl.VERTEX_SHADER, vertexShader],
    [gl.FRAGMENT_SHADER, fragmentShader],
  ] as const) {
    const shader = gl.createShader(kind) as WebGLShader;
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
  for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER])
    gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
  gl.enable(gl.DEPTH_TEST);
  programs.set(gl, program);
  return program;
}

/** Says whether it could: not without WebGL2. */
export function paintRelief(canvas: HTMLCanvasElement, relief: Relief, dark: boolean): boolean {
  // Kept, so that the picture can be saved.
  const gl = canvas.getContext("webgl2", { preserveDrawingBuffer: true });
  if (!gl || gl.isContextLost()) return false;
  const { field, size, pixelsPerUnit } = relief;
  const program = programFor(gl);
  const uniform = (name: string) => gl.getUniformLocation(program, name);
  sharpen(canvas, size);
  gl.viewport(0, 0, canvas.width, canvas.height);
  // Shaders cannot be trusted with NaN.
  const heights = field.heights.map((height) => (Number.isNaN(height) ? -1 : height));
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.R32F, ...field.grid, 0, gl.RED, gl.FLOAT, heights);
  gl.uniformMatrix3fv(uniform("viewFromModel"), true, relief.axes.flat());
  gl.uniform3f(uniform("box"), ...relief.base, HEIGHT);
  gl.uniform2f(uniform("clipPerUnit"), (2 * pixelsPerUnit) / size[0], (2 * pixelsPerUnit) / size[1]);
  gl.uniform3fv(
    uniform("colours"),
    groundColours(dark)
      .flat()
      .map((channel) => channel / 255),
  );
  gl.uniform1f(uniform("levels"), field.levels);
  gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
  gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 2 * field.grid[0], field.grid[1] - 1);
  return true;
}
