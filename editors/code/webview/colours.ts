// What the boxes are coloured by.

import { GraphNode } from "../src/graph-data";
import { Item, Tree, at } from "./tree";
import { bytes, count, flops, totalFlops } from "./words";

export const MODES = {
  kind: "Kind",
  flops: "FLOPs",
  bytes: "Bytes",
  device: "Device",
  sharding: "Sharding",
  dead: "Deadness",
  tflite: "Blocks TFLite",
  run: "Last run",
};

export type Mode = keyof typeof MODES;

/** A colour of the style sheet, and its share of the fill in percent. */
export type Paint = [colour: string, strength: number];

export interface Colouring {
  /** Without it, a box has the colour of its kind. */
  paint?: (item: Item) => Paint;
  legend: { paint?: Paint; text: string }[];
}

const PALETTE = ["blue", "orange", "green", "purple", "yellow", "red"];
const NONE: Paint = ["grey", 6];

function heat(tree: Tree, closed: Item[], measure: "flops" | "bytes"): Colouring {
  const [most, spell] = [closed.reduce((most, item) => Math.max(most, item[measure]), 0), measure === "flops" ? flops : bytes];
  if (most === 0) {
    const why = tree.graph.partial
      ? "The file does not give the sizes of its products. If it has variables, freeze them."
      : "There is no product or convolution.";
    return { paint: () => NONE, legend: [{ text: measure === "flops" ? why : "No value has a known size." }] };
  }
  const paint = (amount: number): Paint => (amount > 0 ? ["red", 8 + 52 * (amount / most)] : NONE);
  const steps = [most / 8, most / 2, most].map((amount) => ({ paint: paint(amount), text: spell(Math.round(amount)) }));
  const total = `In all ${measure === "flops" ? totalFlops(tree) : bytes(tree.root.bytes)}${tree.graph.symbolic ? ", with dynamic sizes as 1" : ""}`;
  return { paint: (item) => paint(item[measure]), legend: [...steps, { text: total }] };
}

/** With `ranked` colours, a layer has that of the first group that it holds. With none, one that holds several is mixed. */
function groups(
  tree: Tree,
  groupOf: (node: GraphNode) => string | false | undefined,
  nothing: string,
  ranked?: Record<string, string>,
): Colouring {
  const [counts, held] = [new Map<string, number>(), new Map<Item, Set<string>>()];
  tree.graph.nodes.forEach((node, index) => {
    const group = groupOf(node);
    if (group) {
      counts.set(group, (counts.get(group) ?? 0) + 1);
      for (let item: Item | undefined = at(tree.items, index); item && !held.get(item)?.has(group); item = item.parent) {
        held.set(item, (held.get(item) ?? new Set<string>()).add(group));
      }
    }
  });
  const names = ranked
    ? Object.keys(ranked).filter((name) => counts.has(name))
    : [...counts.keys()].sort((a, b) => (counts.get(b) ?? 0) - (counts.get(a) ?? 0));
  const several: Paint = ["grey", 45];
  const paintOf = (name: string): Paint => {
    const colour = ranked?.[name] ?? PALETTE[names.indexOf(name)];
    return colour ? [colour, 35] : several;
  };
  const paint = (item: Item): Paint => {
    const own = held.get(item);
    const name = own && names.find((it) => own.has(it));
    return name ? (ranked || own.size === 1 ? paintOf(name) : several) : NONE;
  };
  const legend = names
    .slice(0, PALETTE.length)
    .map((name) => ({ paint: paintOf(name), text: `${name}: ${count(counts.get(name) ?? 0, "node")}` }));
  const mixed =
    !ranked && names.length > 1
      ? [{ paint: several, text: names.length > PALETTE.length ? "several, or another" : "several" }]
      : [];
  return { paint, legend: names.length > 0 ? [...legend, ...mixed] : [{ text: nothing }] };
}

function lastRun(tree: Tree): Colouring {
  const outcome = ({ fault, values }: GraphNode): string | undefined =>
    fault ? "went wrong" : values && (/nan|inf/i.test(values) ? "not finite" : "ran");
  const { paint, legend } = groups(tree, outcome, "Run the function from its lens first.", {
    "went wrong": "red",
    "not finite": "orange",
    ran: "green",
  });
  return { paint, legend: tree.graph.run === null ? legend : [...legend.filter((it) => it.paint), { text: tree.graph.run }] };
}

export function colouring(tree: Tree, mode: Mode, closed: Item[]): Colouring {
  switch (mode) {
    case "kind":
      return tree.graph.nodes.some(({ change }) => change)
        ? groups(tree, ({ change }) => change, "", { added: "green", removed: "red", changed: "yellow" })
        : { legend: [] };
    case "flops":
    case "bytes":
      return heat(tree, closed, mode);
    case "device":
    case "sharding":
      return groups(tree, (node) => node[mode], `No op has a ${mode}.`);
    case "dead":
      return groups(tree, ({ dead }) => dead && "dead", "No op is dead.", { dead: "red" });
    case "tflite":
      return groups(
        tree,
        ({ tflite }) => tflite && "blocks conversion",
        tree.graph.tflite ? (tree.graph.unchecked ?? "No op blocks the conversion.") : "Converting…",
        { "blocks conversion": "red" },
      );
    case "run":
      return lastRun(tree);
  }
}

export function apply(element: ElementCSSInlineStyle, [colour, strength]: Paint): void {
  element.style.setProperty("--accent", `var(--${colour})`);
  element.style.setProperty("--strength", `${strength.toFixed()}%`);
}
