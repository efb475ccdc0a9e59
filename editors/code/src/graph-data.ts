// The dataflow graph, and the messages between the extension and the page that draws it.

export interface GraphNode {
  label: string;
  detail: string;
  /** The line and the layer of the user's program that made it, or nothing. */
  source: string;
  kind: "argument" | "constant" | "op" | "terminator";
  dead: boolean;
  focus: boolean;
}

export interface GraphEdge {
  /** Indices of nodes. */
  from: number;
  to: number;
  label: string;
  control: boolean;
  dead: boolean;
}

export interface Graph<Node extends GraphNode = GraphNode> {
  title: string;
  nodes: Node[];
  edges: GraphEdge[];
  cutShort: boolean;
}

/** A graph is `fresh` unless it only follows an edit, in which case the view stays where it is. */
export type ToPage = { graph: Graph; fresh: boolean } | { problem: string };

export type FromPage = { type: "ready" } | { type: "reveal" | "focus"; node: number };
