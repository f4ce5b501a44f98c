// The rows and columns of a model's map, worked out from its parameters' names alone.
//
// The first number in a name is its layer, which is a row, and the rest of the name is its kind, which is a column.
// A second number, as an expert has, is a place within that cell. A name with no number has its module as the row.

export interface Column {
  label: string;
  /** The module that holds it, such as `self_attn`, or nothing. */
  group: string;
  /** The most tensors that any row has in it. */
  members: number;
}

export interface Row {
  label: string;
  /** For each column, its tensors' places among the names. */
  cells: number[][];
}

/** Rows that share their columns. */
export interface Block {
  /** What the rows' numbers count, such as `layers`, or nothing. */
  family: string;
  columns: Column[];
  rows: Row[];
}

interface Parsed {
  tensor: number;
  /** The name up to its first number. None if it has no number. */
  family: string | undefined;
  row: string;
  kind: string;
}

const isNumber = (part: string) => /^\d+$/.test(part);

function parse(name: string, tensor: number): Parsed {
  const parts = name.split(".");
  const at = parts.findIndex(isNumber);
  if (at < 0) return { tensor, family: undefined, row: parts.slice(0, -1).join("."), kind: parts.at(-1) ?? "" };
  const kind = parts.slice(at + 1).filter((part) => !isNumber(part));
  return { tensor, family: parts.slice(0, at).join("."), row: parts[at] ?? "", kind: kind.join(".") };
}

/** `post_attention_layernorm` becomes `post ln`, and `q_proj` becomes `q`. */
function abbreviated(module: string): string {
  const words = module.replace("layernorm", "ln").split("_");
  const telling = words.length > 1 ? words.filter((word) => word !== "proj") : words;
  return (telling.length > 2 ? [telling[0], telling.at(-1)] : telling).join(" ");
}

function columnOf(kind: string, kinds: string[], members: number): Column {
  const parts = kind.split(".");
  const [leaf = "", module, group = ""] = parts.toReversed();
  if (module === undefined) return { label: leaf, group, members };
  const hasOthers = kinds.some((other) => other !== kind && other.startsWith(kind.slice(0, -leaf.length)));
  if (hasOthers && !group) return { label: leaf, group: module, members };
  return { label: leaf === "weight" ? abbreviated(module) : `${abbreviated(module)} ${leaf}`, group, members };
}

function groupedBy(all: Parsed[], key: (one: Parsed) => string): [string, Parsed[]][] {
  const groups = new Map<string, Parsed[]>();
  for (const one of all) groups.get(key(one))?.push(one) ?? groups.set(key(one), [one]);
  return [...groups];
}

function blockOf(tensors: Parsed[]): Block {
  const kinds = [...new Set(tensors.map(({ kind }) => kind))];
  const rows = groupedBy(tensors, ({ row }) => row).map(([row, own]) => ({
    label: row.split(".").at(-1) ?? "",
    cells: kinds.map((kind) => own.flatMap((one) => (one.kind === kind ? one.tensor : []))),
  }));
  const members = (column: number) => Math.max(...rows.map(({ cells }) => cells[column]?.length ?? 0));
  return {
    family: tensors[0]?.family?.split(".").at(-1) ?? "",
    columns: kinds.map((kind, column) => columnOf(kind, kinds, members(column))),
    rows,
  };
}

/** The blocks come in the order of the names. */
export function mapGrid(names: readonly string[]): Block[] {
  // Unnumbered modules on either side of a family belong to different blocks.
  let numbered = 0;
  const keyOf = ({ family }: Parsed) => {
    if (family === undefined) return String(numbered);
    numbered++;
    return `.${family}`;
  };
  return groupedBy(names.map(parse), keyOf).map(([, tensors]) => blockOf(tensors));
}
