// Where the nodes and edges of a graph go.

import * as dagre from "@dagrejs/dagre";
import { Graph, GraphEdge, GraphNode } from "../src/graph-data";

/** The style sheet's font is monospaced, so a text's width follows from its length. */
const CHARACTER_WIDTH = { node: 7.3, edge: 6.2 };
const NODE_PADDING = 20;

export interface Point {
  x: number;
  y: number;
}

interface Size {
  width: number;
  height: number;
}

/** Boxes are given by their centres. */
export interface Layout extends Size {
  nodes: (GraphNode & Point & Size)[];
  edges: (GraphEdge & { points: Point[]; labelAt: Point })[];
}

export function layOut({ nodes, edges }: Graph): Layout {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  const whole = { ranksep: 22, nodesep: 18, edgesep: 10, marginx: 12, marginy: 12, width: 0, height: 0 };
  graph.setGraph(whole);
  // The library writes its results into the objects that it is given.
  const boxes = nodes.map((node, index) => {
    const width = Math.max(node.label.length, node.detail.length) * CHARACTER_WIDTH.node + NODE_PADDING;
    const box = { x: 0, y: 0, width, height: node.detail ? 38 : 24 };
    graph.setNode(String(index), box);
    return { node, box };
  });
  const routes = edges.map((edge, index) => {
    const size = edge.label ? { width: edge.label.length * CHARACTER_WIDTH.edge, height: 12 } : {};
    const route = { x: 0, y: 0, points: [], labelpos: "c", ...size };
    graph.setEdge(String(edge.from), String(edge.to), route, String(index));
    return { edge, route };
  });
  dagre.layout(graph);
  return {
    width: whole.width,
    height: whole.height,
    nodes: boxes.map(({ node, box }) => ({ ...node, ...box })),
    edges: routes.map(({ edge, route: { x, y, points } }) => ({ ...edge, points, labelAt: { x, y } })),
  };
}
