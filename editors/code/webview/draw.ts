// A laid-out graph as SVG. Text from the file only ever becomes a text node.

import { Layout, Point } from "./layout";

type Attributes = Record<string, string | number>;

function svg<Name extends keyof SVGElementTagNameMap>(
  name: Name,
  attributes: Attributes,
  ...children: (Node | string)[]
): SVGElementTagNameMap[Name] {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) {
    element.setAttribute(key, String(value));
  }
  element.append(...children);
  return element;
}

function classes(...names: (string | false)[]): string {
  return names.filter(Boolean).join(" ");
}

/** A curve that starts and ends at the outer points, and is drawn towards the others. */
function curve(points: Point[]): string {
  const spell = ({ x, y }: Point): string => `${x.toFixed(1)},${y.toFixed(1)}`;
  const step = (point: Point, index: number): string => {
    const next = points[index + 1];
    if (index === 0 || !next) {
      return `${index === 0 ? "M" : "L"}${spell(point)}`;
    }
    return `Q${spell(point)} ${spell({ x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 })}`;
  };
  return points.map(step).join(" ");
}

function drawEdge({ points, label, labelAt, control, dead }: Layout["edges"][number]): SVGElement {
  return svg(
    "g",
    { class: classes("edge", control && "control", dead && "dead") },
    svg("path", { d: curve(points), "marker-end": "url(#arrow)" }),
    ...(label ? [svg("text", { ...labelAt }, label)] : []),
  );
}

function drawNode(node: Layout["nodes"][number], index: number): SVGElement {
  const { x, y, width, height, label, detail, source, kind } = node;
  return svg(
    "g",
    { class: classes("node", kind, node.dead && "dead", node.focus && "focus"), "data-index": index, tabindex: 0, role: "link" },
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: kind === "argument" ? height / 2 : 4 }),
    ...(source ? [svg("title", {}, source)] : []),
    svg("text", { x, y: detail ? y - 7 : y }, label),
    ...(detail ? [svg("text", { x, y: y + 8, class: "detail" }, detail)] : []),
  );
}

export function draw({ width, height, nodes, edges }: Layout): SVGSVGElement {
  const marker = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const arrow = svg("marker", marker, svg("path", { d: "M0,0 L8,4 L0,8 Z" }));
  return svg("svg", { viewBox: [0, 0, width, height].join(" ") }, arrow, ...edges.map(drawEdge), ...nodes.map(drawNode));
}
