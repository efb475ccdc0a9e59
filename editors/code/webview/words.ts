// What boxes and edges say.

import { Item, Link, Tree, at } from "./tree";

export interface Caption {
  title: string;
  detail: string;
  /** The largest of the weights and constants that an op uses. */
  weights: string;
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function scaled(number: number, base: number, prefixes: string[]): string {
  const power = Math.min(prefixes.length - 1, Math.floor(Math.log(Math.max(1, number)) / Math.log(base)));
  return `${String(Number((number / base ** power).toPrecision(power > 0 ? 3 : 4)))} ${at(prefixes, power)}`;
}

export function flops(number: number): string {
  return `${scaled(number, 1000, ["", "k", "M", "G", "T", "P"])}FLOPs`;
}

export function bytes(number: number): string {
  return `${scaled(number, 1024, ["", "Ki", "Mi", "Gi", "Ti"])}B`;
}

export function totalFlops({ root, graph }: Tree): string {
  return `${graph.partial ? "at least " : ""}${flops(root.flops)}`;
}

/** The names of its ops, with the dearest first and then the most frequent. */
export function census(tree: Tree, item: Item): { name: string; count: number; flops: number }[] {
  const all = new Map<string, { name: string; count: number; flops: number }>();
  for (const { label, kind, host, flops: own } of tree.nodesIn(item).map((index) => at(tree.graph.nodes, index))) {
    if (kind !== "argument" && (host === undefined || item.shown === 0)) {
      const row = all.get(label) ?? { name: label, count: 0, flops: 0 };
      all.set(label, { name: label, count: row.count + 1, flops: row.flops + (own ?? 0) });
    }
  }
  return [...all.values()].sort((a, b) => b.flops - a.flops || b.count - a.count);
}

export function title(tree: Tree, item: Item): string {
  return tree.node(item)?.label ?? item.layer?.label ?? tree.graph.title;
}

export function caption(tree: Tree, item: Item): Caption {
  const [{ nodes }, node] = [tree.graph, tree.node(item)];
  if (item.layer && !item.isFolded) {
    const [dearest] = item.flops > 0 ? census(tree, item) : [];
    const main = dearest && `${dearest.count.toLocaleString("en")} ${dearest.name.replace(/^\w+\./, "")}`;
    const parts = [node?.name ?? node?.detail, main, item.ops > 0 && count(item.ops, "op")];
    return { title: title(tree, item), detail: parts.filter(Boolean).join(" · "), weights: "" };
  }
  const isInSight = item.parent?.layer?.kind === "weights";
  const used = (tree.inputs[item.index ?? -1] ?? []).filter(
    (edge) => at(nodes, edge.from).host !== undefined && (!isInSight || tree.isShared(edge)),
  );
  const [largest] = used.sort((a, b) => (at(nodes, b.from).bytes ?? 0) - (at(nodes, a.from).bytes ?? 0));
  const weights = largest ? ` ⟨${largest.label || "constant"}${used.length > 1 ? ` +${String(used.length - 1)}` : ""}⟩` : "";
  return { title: title(tree, item), detail: [node?.detail, node?.name].filter(Boolean).join(" "), weights };
}

export function linkLabel({ edges }: Link): string {
  const { branch, label } = edges.find((edge) => !edge.control) ?? at(edges, 0);
  const others = new Set(edges.map(({ from }) => from)).size - 1;
  return [branch && (label ? `${branch}:` : branch), label, others > 0 && `+${String(others)}`].filter(Boolean).join(" ");
}
