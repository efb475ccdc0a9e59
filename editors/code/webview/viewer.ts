// Which layers are open and what is selected, kept in step with the drawing.

import { Camera, View } from "./camera";
import { Mode, apply, colouring } from "./colours";
import { html } from "./dom";
import { draw } from "./draw";
import { Point } from "./layout";
import { LayOut, Placed, Scene, compose } from "./scene";
import { Item, Tree } from "./tree";

/** Where the user is, in names that outlive an edit and a reload. */
export interface Snapshot {
  open: string[];
  selected?: string;
  view: View;
  /** A box in sight, and where on the screen its corner is. */
  anchor?: { key: string; at: Point };
}

export class Viewer {
  readonly camera: Camera;
  readonly legend = html("ul", { class: "legend" });
  tree: Tree | undefined;
  selected: Item | undefined;
  mode: Mode = "kind";
  private scene: Scene | undefined;
  private open = new Set<Item>();
  /** Open only to show the cursor's op or a match, and closed again when those move on. */
  private visited = new Set<Item>();
  private renderings = 0;

  constructor(
    private readonly layOut: LayOut,
    private readonly matches: () => Item[],
    private readonly onSelect: () => void,
    onMove: () => void,
  ) {
    this.camera = new Camera(onMove);
  }

  isOpen(item: Item): boolean {
    return this.open.has(item) || this.visited.has(item);
  }

  /** The box that shows `item`: its own, or a closed layer's. */
  box(item: Item | undefined): Placed | undefined {
    return item && this.scene?.boxes.get(item.path.find((it) => !this.isOpen(it)) ?? item);
  }

  itemOf(target: EventTarget | null): Item | undefined {
    const id = target instanceof Element ? target.closest("[data-id]")?.getAttribute("data-id") : undefined;
    return [...(this.scene?.boxes.keys() ?? [])].find((item) => String(item.id) === id);
  }

  snapshot(): Snapshot | undefined {
    const { tree, camera, scene } = this;
    if (!tree || !scene) {
      return undefined;
    }
    const distance = (box: Placed): number =>
      Math.hypot(camera.onScreen(box).x - camera.middle.x, camera.onScreen(box).y - camera.middle.y);
    const [nearest] = [...scene.boxes.values()].filter(({ isOpen }) => !isOpen).sort((a, b) => distance(a) - distance(b));
    return {
      open: [...this.open, ...this.visited].map((item) => tree.key(item)),
      selected: this.selected && tree.key(this.selected),
      view: camera.view,
      anchor: nearest && { key: tree.key(nearest.item), at: camera.onScreen(nearest) },
    };
  }

  /** Without a snapshot, it starts from the inputs, or from the op that the graph is about. */
  async show(tree: Tree, snapshot: Snapshot | undefined): Promise<void> {
    const find = (key: string | undefined): Item | undefined => (key === undefined ? undefined : tree.find(key));
    const [{ nodes }, anchor] = [tree.graph, find(snapshot?.anchor?.key)];
    const focus = snapshot ? find(snapshot.selected) : tree.items[nodes.findIndex((node) => node.focus)];
    const keys = new Set(snapshot?.open);
    const kept = keys.size > 0 ? tree.layers.filter((layer) => keys.has(tree.key(layer))) : [];
    // An edit may have put the anchor into other layers, or have left nothing that was known.
    this.open =
      snapshot && (anchor ?? kept.length > 0) ? new Set([...kept, ...(anchor?.path.slice(0, -1) ?? [])]) : tree.opening();
    [this.tree, this.selected, this.visited] = [tree, focus, snapshot ? new Set() : Viewer.around(focus)];
    await this.render(() => {
      const box = this.box(anchor);
      if (snapshot?.anchor && box) {
        this.camera.put(box, snapshot.anchor.at, snapshot.view.scale);
      } else if (snapshot) {
        this.camera.moveTo(snapshot.view);
      } else {
        const [changed, first] = [
          nodes.findIndex(({ change, host }) => change && host === undefined),
          nodes.findIndex(({ kind, host }) => kind === "op" && host === undefined),
        ];
        this.camera.start(this.box(focus ?? tree.items[changed] ?? tree.items[first] ?? tree.root.children[0]));
      }
    });
  }

  /** The layers that hide it. An op with folded weights is in sight already. */
  private static around(item: Item | undefined): Set<Item> {
    return new Set(item?.path.slice(0, -1).filter((layer) => !(layer.isFolded && layer.index === item.index)));
  }

  select(item: Item | undefined): void {
    this.selected = item;
    this.mark();
    this.onSelect();
  }

  /** Selects it and brings it into sight. */
  async visit(item: Item): Promise<void> {
    this.visited = Viewer.around(item);
    await this.renderAround(item, () => {
      const box = this.box(item);
      if (box) {
        this.camera.bring(box);
      }
    });
  }

  async toggle(item: Item): Promise<void> {
    const before = this.box(item);
    this.open = new Set([...this.open, ...this.visited]);
    this.visited.clear();
    if (!this.open.delete(item)) {
      this.open.add(item);
    }
    await this.renderAround(item, () => {
      const box = this.box(item);
      if (box && before) {
        this.camera.bring({ ...box, x: box.x + box.width / 2, width: 0, height: Math.min(box.height, before.height) });
      }
    });
  }

  async closeAll(): Promise<void> {
    if (this.tree) {
      await this.show(this.tree, undefined);
    }
  }

  /** Selects `item`, and keeps the top of its box where it is on the screen. */
  private async renderAround(item: Item, then: () => void): Promise<void> {
    const top = ({ x, y, width }: Placed): Point => ({ x: x + width / 2, y });
    const known = item.path
      .reverse()
      .map((it) => this.scene?.boxes.get(it))
      .find(Boolean);
    const screen = known && this.camera.onScreen(top(known));
    this.selected = item;
    await this.render(() => {
      const box = this.box(known?.item);
      if (box && screen) {
        this.camera.put(top(box), screen);
      }
      then();
    });
  }

  /** `place` moves the camera, unless a later rendering has overtaken this one. */
  private async render(place: () => void): Promise<void> {
    const [{ tree }, number] = [this, ++this.renderings];
    const scene = tree && (await compose(tree, this.isOpen.bind(this), this.layOut));
    if (number === this.renderings) {
      this.scene = scene;
      this.paint();
      this.onSelect();
      place();
    }
  }

  paint(): void {
    const { tree, scene } = this;
    if (!tree || !scene || [...scene.boxes.keys()][0]?.parent !== tree.root) {
      return;
    }
    const colours = colouring(
      tree,
      this.mode,
      [...scene.boxes.values()].filter(({ isOpen }) => !isOpen).map(({ item }) => item),
    );
    this.camera.show(scene, draw(tree, scene, colours));
    const entries = colours.legend.map(({ paint, text }) => {
      const swatch = html("i", {});
      apply(swatch, paint ?? ["grey", 0]);
      return html("li", {}, paint && swatch, text);
    });
    this.legend.replaceChildren(...entries);
    this.mark();
  }

  /** Outlines the selection with its edges, and the boxes that hold a match. */
  mark(): void {
    const id = (item: Item): string => String(this.box(item)?.item.id);
    const [chosen, found] = [this.selected && id(this.selected), new Set(this.matches().map(id))];
    for (const element of this.camera.canvas.querySelectorAll<SVGElement>("[data-id], .edge")) {
      const { id: own, from, to } = element.dataset;
      element.classList.toggle("selected", chosen !== undefined && [own, from, to].includes(chosen));
      element.classList.toggle("match", own !== undefined && found.has(own));
    }
  }

  /** The box that an arrow key leads to: along an edge if there is one, and else the nearest that way. */
  neighbour(way: Point): Item | undefined {
    const [from, closed] = [this.box(this.selected), [...(this.scene?.boxes.values() ?? [])].filter(({ isOpen }) => !isOpen)];
    if (!from) {
      return closed.sort((a, b) => a.y - b.y)[0]?.item;
    }
    const centre = ({ x, y, width, height, isOpen }: Placed): Point => ({ x: x + width / 2, y: isOpen ? y : y + height / 2 });
    const linked = new Set(
      this.scene?.links.flatMap((link) => (link.from === from.item ? [link.to] : link.to === from.item ? [link.from] : [])),
    );
    const ranked = closed.flatMap((box) => {
      const [x, y] = [centre(box).x - centre(from).x, centre(box).y - centre(from).y];
      const [along, aside] = [x * way.x + y * way.y, Math.abs(x * way.y + y * way.x)];
      const isOffPath = way.y !== 0 && !linked.has(box.item) && !from.isOpen;
      return along > 1 ? [{ item: box.item, isOffPath, cost: along + aside * (way.y === 0 ? 4 : 0.2) }] : [];
    });
    return ranked.sort((a, b) => Number(a.isOffPath) - Number(b.isOffPath) || a.cost - b.cost)[0]?.item;
  }
}
