// The dataflow graph, and the messages between the extension and the page that draws it.

export interface Position {
  line: number;
  character: number;
}

export interface Range {
  start: Position;
  end: Position;
}

export type Change = "added" | "removed" | "changed";

/** docs/protocol.md describes the fields. */
export interface GraphNode {
  label: string;
  detail: string;
  name?: string;
  kind: "argument" | "constant" | "op" | "terminator";
  range: Range;
  dead: boolean;
  focus: boolean;
  layer?: number;
  host?: number;
  types?: string[];
  attributes?: string[];
  holds?: string;
  source?: string;
  flops?: number;
  bytes?: number;
  device?: string;
  sharding?: string;
  callee?: string;
  change?: Change;
  tflite?: string;
  fault?: string;
  values?: string;
}

export interface GraphEdge {
  from: number;
  to: number;
  label: string;
  control: boolean;
  dead: boolean;
  branch?: string;
  change?: Change;
}

export interface GraphLayer {
  label: string;
  kind: "scope" | "call" | "region" | "part" | "repeat" | "run" | "weights";
  parent?: number;
  node?: number;
}

export interface Graph {
  title: string;
  symbol: string | null;
  nodes: GraphNode[];
  edges: GraphEdge[];
  layers: GraphLayer[];
  cutShort: boolean;
  symbolic: boolean;
  partial: boolean;
  unchecked?: string;
  tflite: boolean;
  run: string | null;
  search: { pattern: string; nodes: number[] } | null;
}

export interface PackedGraph {
  title: string;
  symbol: string | null;
  packed: string;
}

type Place = [line: number, character: number];
type NodeRow = [common: number, detail: string, layer: number | null, host: number | null, start: Place, end: Place];

/** Undoes the server's `Graph::packed`. */
export function unpack(packed: string): Graph {
  const [graph, common, nodes, edges] = JSON.parse(packed) as [Graph, unknown[], NodeRow[], number[]];
  const position = ([line, character]: Place): Position => ({ line, character });
  graph.nodes = nodes.map(([rest, detail, layer, host, start, end]) =>
    Object.assign({ range: { start: position(start), end: position(end) } }, common[rest] as Omit<GraphNode, "range">, {
      detail,
      layer: layer ?? undefined,
      host: host ?? undefined,
    }),
  );
  for (let index = 0; index < edges.length; index += 3) {
    graph.edges.push({ ...(common[edges[index + 2] ?? 0] as GraphEdge), from: edges[index] ?? 0, to: edges[index + 1] ?? 0 });
  }
  return graph;
}

/** What a graph is of: the parameters of its request. */
export interface Subject {
  textDocument: { uri: string };
  position: Position;
  symbol?: string;
  neighbourhood?: boolean;
  pipeline?: string;
  step?: number;
  tool?: string;
  tflite?: boolean;
}

export type ToPage =
  /** Still packed, since a string crosses the frames of a webview much faster. It is `fresh` unless it follows an edit. */
  | { type: "graph"; graph: string; subject: Subject; fresh: boolean }
  | { type: "problem"; problem: string }
  | { type: "cursor"; position: Position; isOnCode: boolean }
  | { type: "matches"; pattern: string; places: Position[]; problem?: string };

export type FromPage =
  | { type: "ready" }
  | { type: "reveal"; range: Range; focus: boolean }
  | { type: "show"; subject: Subject; fresh: boolean }
  | { type: "query"; pattern: string };
