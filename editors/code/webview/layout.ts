// Where the boxes and the edges of each open layer go. This runs in a worker.

import * as dagre from "@dagrejs/dagre";

/** The ends of the edges that enter a layer, and of those that leave it. */
export const [TOP, BOTTOM] = [-1, -2];
const HEADER = 14;
const MOST_KEPT = 500;
/** The library gives each long edge a column, so many of them, as in a training step, push the boxes out of sight. */
const MOST_SHORTCUTS = 5;
const LANE_WIDTH = 8;

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Box = Point & Size;

/** One open layer. A number among its boxes is the index of an earlier job, which gives the size. */
export interface Job {
  leastWidth: number;
  boxes: (Size | number)[];
  routes: Route[];
}

interface Route {
  from: number;
  to: number;
  labelWidth: number;
}

/** The first two points of a route lie one above the other, and so do the last two. */
export interface Layout extends Size {
  boxes: Box[];
  routes: { points: Point[]; label?: Point }[];
}

const kept = new Map<string, Layout>();

export function layOutAll(jobs: Job[]): Layout[] {
  const done: Layout[] = [];
  if (kept.size > MOST_KEPT) {
    kept.clear();
  }
  for (const job of jobs) {
    const sizes = job.boxes
      .map((box) => (typeof box === "number" ? done[box] : box))
      .map((box) => ({ width: box?.width ?? 0, height: box?.height ?? 0 }));
    const key = JSON.stringify([sizes, job.routes, job.leastWidth]);
    const layout = kept.get(key) ?? layOut(job, sizes);
    kept.set(key, layout);
    done.push(layout);
  }
  return done;
}

/** The routes whose ends are also joined by a longer way. */
function shortcuts(routes: Route[]): Route[] {
  const forward = routes.filter(({ from, to }) => to === BOTTOM || from < to).sort((a, b) => b.from - a.from);
  // For each box, what lies two steps or more below it.
  const beyond = new Map(forward.map(({ from }) => [from, new Set<number>()]));
  for (const { from, to } of forward) {
    const next = forward.filter((route) => route.from === to).map((route) => route.to);
    [...next, ...(beyond.get(to) ?? [])].forEach((it) => beyond.get(from)?.add(it));
  }
  return forward.filter(({ from, to }) => beyond.get(from)?.has(to));
}

/** A lane beside the boxes for each route, counted from 1. Those with one start share it, and short ones lie inside. */
function lanes(routes: Route[], level: (box: number) => number): Map<Route, number> {
  const owner = ({ from, to }: Route): number => (to === BOTTOM ? to : from);
  const bundles = [...new Set(routes.map(owner))].map((box) => {
    const own = routes.filter((route) => owner(route) === box);
    return {
      own,
      top: Math.min(...own.map(({ from }) => level(from))),
      bottom: Math.max(...own.map(({ to }) => level(to))),
      lane: 0,
    };
  });
  for (const bundle of bundles.sort((a, b) => a.bottom - a.top - (b.bottom - b.top))) {
    const taken = bundles.filter(({ top, bottom }) => top < bundle.bottom && bundle.top < bottom).map(({ lane }) => lane);
    while (taken.includes(bundle.lane)) {
      bundle.lane++;
    }
  }
  return new Map(bundles.flatMap(({ own, lane }) => own.map((route) => [route, lane])));
}

function layOut({ routes, leastWidth }: Job, sizes: Size[]): Layout {
  const found = shortcuts(routes);
  const aside = found.length > MOST_SHORTCUTS ? found : [];
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  const whole = { ranksep: 18, nodesep: 20, edgesep: 12, marginx: 12, marginy: 0, width: 0, height: 0 };
  graph.setGraph(whole);
  // The library writes its results into the objects that it is given, with the centres of boxes.
  const boxes = new Map(
    [...sizes.entries(), ...[TOP, BOTTOM].map((end): [number, Size] => [end, { width: 1, height: 1 }])].map(([index, size]) => [
      index,
      { x: 0, y: 0, ...size },
    ]),
  );
  boxes.forEach((box, index) => graph.setNode(String(index), box));
  const lines = routes.map((route, index) => {
    const { from, to, labelWidth } = route;
    const line = {
      x: 0,
      y: 0,
      points: [] as Point[],
      labelpos: "c",
      width: labelWidth,
      height: labelWidth > 0 ? 12 : 0,
      weight: from < 0 || to < 0 ? 1 : 2,
    };
    if (!aside.includes(route)) {
      graph.setEdge(String(from), String(to), line, String(index));
    }
    return { from, to, line, route };
  });
  // Unseen edges keep every box between the top and the bottom.
  sizes.forEach((_, index) => {
    if (!routes.some(({ from, to }) => to === index && from < index)) {
      graph.setEdge(String(TOP), String(index), { weight: 0 }, "top");
    }
    if (!routes.some(({ from, to }) => from === index && (to > index || to === BOTTOM))) {
      graph.setEdge(String(index), String(BOTTOM), { weight: 0 }, "bottom");
    }
  });
  dagre.layout(graph);

  const rows = new Map<number, number>();
  for (const { y, height } of boxes.values()) {
    rows.set(y, Math.max(rows.get(y) ?? 0, height / 2));
  }
  const laneOf = lanes(aside, (index) => boxes.get(index)?.y ?? 0);
  const used = whole.width + Math.max(0, ...laneOf.values()) * LANE_WIDTH;
  const [width, height] = [Math.max(used, leastWidth), whole.height + HEADER];
  const moved = ({ x, y }: Point): Point => ({ x: x + (width - used) / 2, y: y + HEADER });
  const draw = ({ from, to, line, route }: (typeof lines)[number]): Layout["routes"][number] => {
    const [start, end, lane] = [boxes.get(from), boxes.get(to), laneOf.get(route)];
    const beside = (box: Box | undefined, side: number): Point => ({
      x: whole.width + ((lane ?? 0) - 1) * LANE_WIDTH,
      y: (box?.y ?? 0) + side * ((rows.get(box?.y ?? 0) ?? 0) + whole.ranksep - 2),
    });
    const inner = lane === undefined ? line.points.slice(1, -1) : [beside(start, 1), beside(end, -1)];
    const way = start && end && end.y < start.y ? -1 : 1;
    // An edge crosses a row straight, so that it passes by the tall boxes in it.
    const across = ({ x, y }: Point): Point[] =>
      (rows.has(y) ? [-way, way] : [0]).map((side) => ({ x, y: y + side * (rows.get(y) ?? 0) }));
    const stub = (index: number, box: Box | undefined, next: Point | undefined, side: number): Point[] => {
      if (!box || !next || index < 0) {
        return [0, 1].map(() => ({ x: next?.x ?? 0, y: index === TOP ? -HEADER : whole.height }));
      }
      const x = box.x + Math.max(-box.width / 3, Math.min(box.width / 3, (next.x - box.x) / 2));
      return [box.height / 2, rows.get(box.y) ?? 0].map((reach) => ({ x, y: box.y + side * reach }));
    };
    const points = [
      ...stub(from, start, inner[0], way),
      ...inner.flatMap(across),
      ...stub(to, end, inner.at(-1), -way).reverse(),
    ];
    return { points: points.map(moved), label: lane === undefined ? moved(line) : undefined };
  };
  const corner = (box: Box): Box => ({
    width: box.width,
    height: box.height,
    ...moved({ x: box.x - box.width / 2, y: box.y - box.height / 2 }),
  });
  return { width, height, boxes: [...boxes.values()].slice(0, sizes.length).map(corner), routes: lines.map(draw) };
}
