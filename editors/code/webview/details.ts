// The side panel, which describes the box that is selected.

import { GraphEdge } from "../src/graph-data";
import { button, html } from "./dom";
import { Item, Tree, at } from "./tree";
import { bytes, census, count, flops, title } from "./words";

const MOST_LISTED = 40;
const MOST_KINDS = 8;

function section(heading: string, rows: (Node | string | false | undefined)[]): HTMLElement[] {
  const all = rows.filter(Boolean).map((row) => html("li", {}, row));
  return all.length > 0 ? [html("h3", {}, heading), html("ul", {}, ...all)] : [];
}

/** Each end of the edges, as a link. A long list grows on request. */
function ends(tree: Tree, edges: GraphEdge[], end: "from" | "to", visit: (item: Item) => void): Node[] {
  const rows = edges.slice(0, MOST_LISTED).map((edge) => {
    const { label, detail } = at(tree.graph.nodes, edge[end]);
    const link = button(`${detail} ${label}`.trim(), "Show it", visit.bind(null, at(tree.items, edge[end])));
    return html(
      "div",
      {},
      link,
      html("small", {}, [edge.branch, edge.control ? "control" : edge.label, edge.change].filter(Boolean).join(", ")),
    );
  });
  const more = button(`${String(edges.length - rows.length)} more…`, "List more", () => {
    more.replaceWith(...ends(tree, edges.slice(MOST_LISTED), end, visit));
  });
  return edges.length > rows.length ? [...rows, more] : rows;
}

export function describe(tree: Tree, item: Item, actions: HTMLElement[], visit: (item: Item) => void): HTMLElement[] {
  const [{ edges, nodes, symbolic }, node] = [tree.graph, tree.node(item)];
  const isLayer = item.layer !== undefined && !item.isFolded;
  const inside = new Set(isLayer ? tree.nodesIn(item) : [item.index]);
  const crossing = (end: "from" | "to", other: "from" | "to"): Node[] => {
    const all = edges.filter((edge) => !inside.has(edge[end]) && inside.has(edge[other]) && !(isLayer && tree.isShared(edge)));
    const distinct = new Map(all.map((edge) => [[edge[end], edge.label, edge.branch, edge.change].join(), edge]));
    return ends(tree, [...distinct.values()], end, visit);
  };
  const share = tree.root.flops > 0 ? `, ${((100 * item.flops) / tree.root.flops).toFixed(1)} % of all` : "";
  const size = isLayer ? item.bytes : (node?.bytes ?? 0);
  const first = node ?? nodes[item.first];
  return [
    html("h2", {}, title(tree, item)),
    html(
      "p",
      {},
      [
        node?.detail,
        node?.name,
        first && first.change !== "added" && `line ${String(first.range.start.line + 1)}`,
        node?.change,
        node?.dead && "dead",
      ]
        .filter(Boolean)
        .join(" · "),
    ),
    html("p", { class: "actions" }, ...actions),
    ...section("Last run", [node?.fault, node?.values]),
    ...section("TFLite", [node?.tflite]),
    ...section(node?.kind === "argument" ? "Type" : "Results", node?.types ?? []),
    ...section("Cost", [
      item.flops > 0 && flops(item.flops) + share,
      size > 0 && `${bytes(size)} of values`,
      symbolic && item.flops + size > 0 && "Dynamic sizes count as 1.",
    ]),
    ...section(node ? "Made by" : "First op made by", [first?.source]),
    ...section("Placement", [node?.device, node?.sharding]),
    ...section("Attributes", node?.attributes ?? []),
    ...section("Holds", [node?.holds]),
    ...section(
      count(item.ops, "op"),
      isLayer
        ? census(tree, item)
            .slice(0, MOST_KINDS)
            .map((it) => `${it.count.toLocaleString("en")} × ${it.name}`)
        : [],
    ),
    ...section("Inputs", crossing("from", "to")),
    ...section("Users", crossing("to", "from")),
  ];
}
