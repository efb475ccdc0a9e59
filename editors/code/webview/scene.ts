// All that is in sight, with its places. Each open layer is laid out alone, and an edge is joined
// from its pieces in the layers that it passes through.

import { BOTTOM, Box, Job, Layout, Point, Size, TOP } from "./layout";
import { Item, Link, Tree, at } from "./tree";
import { Caption, caption, linkLabel } from "./words";

/** The style sheet's font is monospaced, so a text's width follows from its length. */
const CHARACTER_WIDTH = { title: 7.3, detail: 6.1 };

export interface Placed extends Box, Caption {
  item: Item;
  isOpen: boolean;
}

export interface Scene extends Size {
  /** A layer comes before what is in it. */
  boxes: Map<Item, Placed>;
  links: (Link & { points: Point[]; label?: Point & { text: string } })[];
}

export type LayOut = (jobs: Job[]) => Promise<Layout[]>;

/** A piece of an edge: a route of one layer. */
type Piece = [layer: Item, route: number];

function sizeOf({ title, detail, weights }: Caption, item: Item): Size {
  const width = Math.max(title.length * CHARACTER_WIDTH.title, (detail + weights).length * CHARACTER_WIDTH.detail);
  return { width: Math.ceil(width) + (item.layer ? 48 : 20), height: detail || weights ? 36 : 24 };
}

export async function compose(tree: Tree, isOpen: (item: Item) => boolean, layOut: LayOut): Promise<Scene> {
  const open = [tree.root];
  for (const layer of open) {
    open.push(...layer.children.filter(isOpen));
  }
  const innerFirst = open.slice().reverse();
  const order = new Map(innerFirst.map((layer, index) => [layer, index]));
  const captions = new Map(open.flatMap(({ children }) => children.map((item) => [item, caption(tree, item)])));
  const size = (item: Item): Size => sizeOf(captions.get(item) ?? { title: "", detail: "", weights: "" }, item);
  const jobs = innerFirst.map((layer): Job => ({
    leastWidth: size(layer).width,
    boxes: layer.children.map((item) => order.get(item) ?? size(item)),
    routes: [],
  }));

  const known = new Map<string, number>();
  const piece = (layer: Item, from: Item | number, to: Item | number, label = "", variant = ""): Piece => {
    const end = (it: Item | number): number => (typeof it === "number" ? it : layer.children.indexOf(it));
    const [{ routes }, key] = [at(jobs, order.get(layer) ?? -1), [layer.id, end(from), end(to), variant].join()];
    const route =
      known.get(key) ?? routes.push({ from: end(from), to: end(to), labelWidth: label.length * CHARACTER_WIDTH.detail }) - 1;
    known.set(key, route);
    return [layer, route];
  };
  const labelled = new Set<string>();
  const plans = tree.links(isOpen).map((link) => {
    const [up, down] = [
      [tree.root, ...link.from.path],
      [tree.root, ...link.to.path],
    ];
    let depth = 1;
    while (up[depth] && up[depth] === down[depth] && (link.from !== link.to || depth < up.length - 1)) {
      depth++;
    }
    const [layer, from, to, { branch, change }] = [at(up, depth - 1), up[depth], down[depth], at(link.edges, 0)];
    const inside = (path: Item[], make: (outer: Item, item: Item) => Piece): Piece[] =>
      path.slice(depth + 1).map((item, index) => make(at(path, depth + index), item));
    const leaving = inside(up, (outer, item) => piece(outer, item, BOTTOM)).reverse();
    const text = from && to ? linkLabel(link) : "";
    const middle = piece(layer, from ?? TOP, to ?? BOTTOM, text, [branch, change].join());
    const isFirst = labelled.size < labelled.add([layer.id, middle[1]].join()).size;
    return {
      link,
      middle,
      text: isFirst ? text : "",
      pieces: [...leaving, middle, ...inside(down, (outer, item) => piece(outer, TOP, item))],
    };
  });

  const layouts = await layOut(jobs);
  const layoutOf = (layer: Item): Layout => at(layouts, order.get(layer) ?? -1);
  const boxes = new Map<Item, Placed>();
  const within = <T extends Point>(layer: Item, point: T): T => ({
    ...point,
    x: point.x + (boxes.get(layer)?.x ?? 0),
    y: point.y + (boxes.get(layer)?.y ?? 0),
  });
  for (const layer of open) {
    layer.children.forEach((item, index) => {
      boxes.set(item, {
        ...within(layer, at(layoutOf(layer).boxes, index)),
        title: "",
        detail: "",
        weights: "",
        ...captions.get(item),
        item,
        isOpen: order.has(item),
      });
    });
  }
  const links = plans.map(({ link, middle, text, pieces }) => {
    const parts = pieces.map(([layer, route]) => at(layoutOf(layer).routes, route).points.map((point) => within(layer, point)));
    // The outer of two pieces bends to meet the inner one.
    parts.slice(1).forEach((later, index) => {
      const [end, start] = [at(parts, index).slice(-2), later.slice(0, 2)];
      const [inner, outer] = index < pieces.indexOf(middle) ? [end, start] : [start, end];
      outer.forEach((point) => (point.x = at(inner, 0).x));
    });
    const place = at(layoutOf(middle[0]).routes, middle[1]).label;
    const label = text && place ? { ...within(middle[0], place), text } : undefined;
    return { ...link, points: parts.flat(), label };
  });
  const { width, height } = layoutOf(tree.root);
  return { width, height, boxes, links };
}
