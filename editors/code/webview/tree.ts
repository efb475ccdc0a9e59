// A graph as a tree of layers, and what is in sight of it while some of them are open.

import { Graph, GraphEdge, GraphLayer, GraphNode, Position } from "../src/graph-data";

/** A graph of no more ops than this opens whole. */
const FEW_OPS = 40;
const FEWEST_SHOWN = 10;
const MOST_SHOWN = 64;

/** A box: a node, a layer, or an op that is a layer since it has regions or a callee. */
export class Item {
  parent: Item | undefined;
  readonly children: Item[] = [];
  /** The index of its first node, leaving weights aside if it has any other. */
  first = Infinity;
  /** Its nodes, but for those that are folded. */
  shown = 0;
  ops = 0;
  flops = 0;
  bytes = 0;

  constructor(
    readonly id: number,
    readonly layer: GraphLayer | undefined,
    /** The node that it stands for when it is closed. */
    public index: number | undefined,
  ) {}

  /** From the outermost layer down to this. */
  get path(): Item[] {
    const path: Item[] = [];
    for (let item: Item | undefined = this.parent; item?.parent; item = item.parent) {
      path.push(item);
    }
    return this.parent ? [...path.reverse(), this] : [];
  }

  /** Whether it is an op with its weights. */
  get isFolded(): boolean {
    return this.layer?.kind === "weights" && this.index !== undefined;
  }
}

/** The edges between two boxes in sight. */
export interface Link {
  from: Item;
  to: Item;
  edges: GraphEdge[];
}

function compare(a: Position, b: Position): number {
  return a.line - b.line || a.character - b.character;
}

export function at<T>(list: readonly T[], index: number): T {
  const found = list[index];
  if (found === undefined) {
    throw new RangeError(`the graph has nothing at ${String(index)}`);
  }
  return found;
}

export class Tree {
  readonly root = new Item(-1, undefined, undefined);
  readonly layers: Item[];
  /** For each node. */
  readonly items: Item[];
  readonly inputs: GraphEdge[][];
  private readonly names: string[];

  constructor(readonly graph: Graph) {
    const { nodes, layers, edges } = graph;
    this.layers = layers.map((layer, index) => new Item(nodes.length + index, layer, layer.node));
    const counts = new Map<string, number>();
    this.names = nodes.map(({ label, detail }) => {
      const [name, count] = [detail || label, counts.get(detail || label) ?? 0];
      counts.set(name, count + 1);
      return count > 0 ? `${name} ${String(count)}` : name;
    });
    this.items = nodes.map((node, index) => {
      const layer = node.layer === undefined ? this.root : at(this.layers, node.layer);
      const item = layer.layer?.node === index ? layer : new Item(index, undefined, index);
      Object.assign(item, {
        first: index,
        shown: Number(node.host === undefined),
        flops: node.flops ?? 0,
        bytes: node.bytes ?? 0,
      });
      item.ops = Number(node.kind !== "argument");
      if (item !== layer) {
        layer.index ??= layer.layer?.kind === "weights" && node.host === undefined ? index : undefined;
        Tree.attach(item, layer);
      }
      return item;
    });
    // A layer comes after those in it.
    for (const item of this.layers) {
      item.children.sort((a, b) => a.first - b.first);
      const parent = item.layer?.parent;
      Tree.attach(item, parent === undefined ? this.root : at(this.layers, parent));
    }
    this.root.children.sort((a, b) => a.first - b.first);
    this.inputs = nodes.map(() => []);
    for (const edge of edges) {
      at(this.inputs, edge.to).push(edge);
    }
  }

  private static attach(item: Item, parent: Item): void {
    item.parent = parent;
    parent.children.push(item);
    if (item.shown > 0 === parent.shown > 0) {
      parent.first = Math.min(parent.first, item.first);
    } else if (item.shown > 0) {
      parent.first = item.first;
    }
    parent.shown += item.shown;
    parent.ops += item.ops;
    parent.flops += item.flops;
    parent.bytes += item.bytes;
  }

  node(item: Item): GraphNode | undefined {
    return item.index === undefined ? undefined : this.graph.nodes[item.index];
  }

  /** The indices of all nodes in it. */
  nodesIn(item: Item): number[] {
    const [found, pending] = [[] as number[], [item]];
    for (let next = pending.pop(); next; next = pending.pop()) {
      if (next.index !== undefined && !next.isFolded) {
        found.push(next.index);
      }
      pending.push(...next.children);
    }
    return found;
  }

  /** A name that most edits leave as it is. */
  key(item: Item): string {
    let depth = 0;
    for (let inner: Item | undefined = item; inner; inner = inner.children.find(({ first }) => first === item.first)) {
      depth++;
    }
    return `${String(depth)} ${this.names[item.first] ?? ""}`;
  }

  find(key: string): Item | undefined {
    const first = this.items[this.names.indexOf(key.slice(key.indexOf(" ") + 1))];
    return first?.path.find((item) => this.key(item) === key);
  }

  /** Whether the edge only says that an op uses what has been folded into another. */
  isShared({ from, to }: GraphEdge): boolean {
    const { host } = at(this.graph.nodes, from);
    return host !== undefined && host !== (at(this.graph.nodes, to).host ?? to);
  }

  /** The node of the op that is written at `position`. Of several copies in calls, one that `isNear` is preferred. */
  itemAt(position: Position, isNear: (item: Item) => boolean): Item | undefined {
    const onLine = this.graph.nodes.flatMap(({ range, change }, index) =>
      range.start.line === position.line && change !== "added" ? [{ start: range.start, item: at(this.items, index) }] : [],
    );
    const best =
      onLine.filter(({ start }) => compare(start, position) <= 0).sort((a, b) => compare(b.start, a.start))[0] ?? onLine[0];
    return onLine.find(({ start, item }) => best && compare(start, best.start) === 0 && isNear(item))?.item ?? best?.item;
  }

  /** The layers that are open at first: enough to show the model's structure, and what a pass has changed. */
  opening(): Set<Item> {
    const open = new Set<Item>();
    const closed = this.root.children.slice();
    const opens = (item: Item): boolean => {
      const fits = closed.length + item.children.length <= MOST_SHOWN || closed.length < FEWEST_SHOWN;
      if (fits && !open.has(item)) {
        open.add(item);
        closed.splice(closed.indexOf(item), 1, ...item.children);
      }
      return open.has(item);
    };
    for (;;) {
      const [largest] = closed.filter(({ layer }) => layer && layer.kind !== "weights").sort((a, b) => b.shown - a.shown);
      const isWanted =
        largest && (this.root.shown <= FEW_OPS || closed.length < FEWEST_SHOWN || largest.shown > this.root.shown / 2);
      if (!isWanted || open.size >= MOST_SHOWN || !opens(largest)) {
        break;
      }
    }
    const changed = this.graph.nodes.flatMap(({ change, host }, index) =>
      change && host === undefined ? [at(this.items, index)] : [],
    );
    for (const item of changed.slice(0, MOST_SHOWN)) {
      item.path.slice(0, -1).every((layer) => layer.isFolded || opens(layer));
    }
    return open;
  }

  links(isOpen: (item: Item) => boolean): Link[] {
    const inSight = new Array<Item>(this.items.length);
    const pending = [this.root];
    for (let item = pending.pop(); item; item = pending.pop()) {
      const opens = item === this.root || isOpen(item);
      for (const index of opens ? [item.layer?.node ?? []].flat() : this.nodesIn(item)) {
        inSight[index] = item;
      }
      pending.push(...(opens ? item.children : []));
    }
    const links = new Map<string, Link>();
    for (const edge of this.graph.edges) {
      const [from, to] = [at(inSight, edge.from), at(inSight, edge.to)];
      if ((from !== to || edge.from === edge.to) && !this.isShared(edge)) {
        const key = [from.id, to.id, edge.branch, edge.change].join();
        const link = links.get(key) ?? { from, to, edges: [] };
        links.set(key, link);
        link.edges.push(edge);
      }
    }
    return [...links.values()];
  }
}
