// A scene as SVG.

import { Colouring, apply } from "./colours";
import { classes, svg } from "./dom";
import { Point } from "./layout";
import { Placed, Scene } from "./scene";
import { Tree, at } from "./tree";
import { linkLabel } from "./words";

/** A curve that is upright at each point. */
function curve(points: Point[]): string {
  const spell = (x: number, y: number): string => `${x.toFixed(1)},${y.toFixed(1)}`;
  const step = ({ x, y }: Point, index: number): string => {
    const last = points[index - 1];
    if (!last) {
      return `M${spell(x, y)}`;
    }
    const middle = (last.y + y) / 2;
    return last.x === x && last.y === y ? "" : `C${spell(last.x, middle)} ${spell(x, middle)} ${spell(x, y)}`;
  };
  return points.map(step).join("");
}

function drawLink(link: Scene["links"][number]): SVGElement {
  const { from, to, edges, points, label } = link;
  const { branch, change } = at(edges, 0);
  const side = branch === "true" || branch === "false" ? branch : undefined;
  const kinds = classes(
    "edge",
    edges.every((it) => it.control) && "control",
    edges.every((it) => it.dead) && "dead",
    side,
    change,
  );
  return svg(
    "g",
    { class: kinds, "data-from": from.id, "data-to": to.id },
    svg("path", { d: curve(points), "marker-end": "url(#arrow)" }),
    label ? svg("text", { x: label.x, y: label.y }, label.text) : svg("title", {}, linkLabel(link)),
  );
}

function drawBox(
  tree: Tree,
  { item, isOpen, x, y, width, height, title, detail, weights }: Placed,
  { paint }: Colouring,
): SVGElement {
  const [node, isLayer] = [tree.node(item), item.layer !== undefined && !item.isFolded];
  const isDead = isLayer ? tree.nodesIn(item).every((index) => at(tree.graph.nodes, index).dead) : node?.dead;
  const kinds = classes(
    isOpen ? "frame" : "node",
    isLayer || isOpen ? classes("layer", item.layer?.kind) : node?.kind,
    isDead && !isOpen && "dead",
    node?.change,
  );
  const middle = (width - (item.layer ? 18 : 0)) / 2;
  const hasDetail = detail + weights !== "";
  const element = svg(
    "g",
    { class: kinds, "data-id": item.id, transform: `translate(${x.toFixed(1)},${y.toFixed(1)})`, role: "treeitem" },
    item.layer?.kind === "repeat" && !isOpen && svg("rect", { class: "copy", x: 4, y: 4, width, height, rx: 4 }),
    svg("rect", { width, height, rx: node?.kind === "argument" ? height / 2 : 4 }),
    node?.source && svg("title", {}, node.source),
    isOpen
      ? svg("text", { x: 8, y: 11, class: "name" }, item.isFolded ? "weights" : title)
      : svg("text", { x: middle, y: 12, class: "name" }, title),
    !isOpen &&
      hasDetail &&
      svg("text", { x: middle, y: 26, class: "detail" }, svg("tspan", {}, detail), svg("tspan", { class: "used" }, weights)),
    item.layer &&
      svg(
        "g",
        { class: "toggle", transform: `translate(${(width - 20).toFixed(1)},4)` },
        svg("rect", { width: 16, height: 16, rx: 3 }),
        svg("text", { x: 8, y: 8 }, isOpen ? "−" : "+"),
      ),
  );
  if (item.layer) {
    element.setAttribute("aria-expanded", String(isOpen));
  }
  if (paint) {
    apply(element, isOpen ? ["grey", 5] : paint(item));
  }
  return element;
}

export function draw(tree: Tree, scene: Scene, colouring: Colouring): SVGGElement {
  const marker = {
    id: "arrow",
    viewBox: "0 0 8 8",
    refX: 8,
    refY: 4,
    markerWidth: 7,
    markerHeight: 7,
    markerUnits: "userSpaceOnUse",
    orient: "auto",
  };
  const drawing = svg("g", {}, svg("marker", marker, svg("path", { d: "M0,0 L8,4 L0,8 Z" })));
  const boxes = (areOpen: boolean): SVGElement[] =>
    [...scene.boxes.values()].filter(({ isOpen }) => isOpen === areOpen).map((box) => drawBox(tree, box, colouring));
  for (const element of [...boxes(true), ...scene.links.map(drawLink), ...boxes(false)]) {
    drawing.append(element);
  }
  return drawing;
}
