// The part of the drawing that is in sight, and the minimap that shows where that is.

import { svg } from "./dom";
import { Box, Point } from "./layout";
import { Scene } from "./scene";

const ZOOM = { least: 0.02, most: 3, readable: 0.8 };
const MINIMAP = { width: 110, height: 180, least: 36 };
const MARGIN = 24;

/** A point of the drawing is at `point * scale + (x, y)` on the screen. */
export interface View extends Point {
  scale: number;
}

export class Camera {
  private readonly world = svg("g", {});
  readonly canvas = svg("svg", { class: "canvas", tabindex: 0, role: "tree", "aria-label": "Dataflow graph" }, this.world);
  private readonly window = svg("rect", { class: "window" });
  readonly minimap = svg("svg", { class: "minimap", preserveAspectRatio: "none" });
  view: View = { x: 0, y: 0, scale: 1 };
  private size = { width: 1, height: 1 };
  /** How far the pointer has moved while it was down, by which a click is told from a drag. */
  dragged = 0;

  constructor(private readonly onMove: () => void) {
    this.canvas.addEventListener("pointerdown", () => (this.dragged = 0));
    this.canvas.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
      if (buttons === 1) {
        this.dragged += Math.abs(movementX) + Math.abs(movementY);
        this.pan(movementX, movementY);
      }
    });
    const wheel = (event: WheelEvent): void => {
      event.preventDefault();
      const { left, top } = this.canvas.getBoundingClientRect();
      if (event.ctrlKey || event.metaKey) {
        this.zoom(Math.exp(-Math.max(-25, Math.min(25, event.deltaY)) / 100), {
          x: event.clientX - left,
          y: event.clientY - top,
        });
      } else {
        this.pan(event.shiftKey ? -event.deltaY : -event.deltaX, event.shiftKey ? 0 : -event.deltaY);
      }
    };
    this.canvas.addEventListener("wheel", wheel, { passive: false });
    for (const type of ["pointerdown", "pointermove"] as const) {
      this.minimap.addEventListener(type, ({ buttons, clientX, clientY }) => {
        const { left, top, width, height } = this.minimap.getBoundingClientRect();
        if (buttons === 1) {
          this.put(
            { x: ((clientX - left) / width) * this.size.width, y: ((clientY - top) / height) * this.size.height },
            this.middle,
          );
        }
      });
    }
    new ResizeObserver(() => {
      this.pan(0, 0);
    }).observe(this.canvas);
  }

  get middle(): Point {
    return { x: this.canvas.clientWidth / 2, y: this.canvas.clientHeight / 2 };
  }

  show(scene: Scene, drawing: SVGGElement): void {
    const { width, height } = (this.size = scene);
    this.world.replaceChildren(drawing);
    const scale = Math.min(MINIMAP.width / width, MINIMAP.height / height);
    this.minimap.setAttribute("viewBox", [0, 0, width, height].join(" "));
    this.minimap.setAttribute("width", String(Math.max(MINIMAP.least, width * scale)));
    this.minimap.setAttribute("height", String(Math.max(MINIMAP.least, height * scale)));
    const boxes = [...scene.boxes.values()].map(({ x, y, width, height, isOpen }) =>
      svg("rect", { x, y, width, height, class: isOpen ? "open" : "closed" }),
    );
    this.minimap.replaceChildren(...boxes, this.window);
  }

  moveTo(view: View): void {
    const { x, y, scale } = (this.view = view);
    this.world.setAttribute("transform", `translate(${String(x)},${String(y)}) scale(${String(scale)})`);
    const seen = {
      x: -x / scale,
      y: -y / scale,
      width: this.canvas.clientWidth / scale,
      height: this.canvas.clientHeight / scale,
    };
    for (const [key, value] of Object.entries(seen)) {
      this.window.setAttribute(key, String(value));
    }
    this.minimap.classList.toggle("hidden", this.sees({ x: 0, y: 0, width: this.size.width, height: this.size.height }, -1));
    this.onMove();
  }

  pan(x: number, y: number): void {
    this.moveTo({ ...this.view, x: this.view.x + x, y: this.view.y + y });
  }

  onScreen({ x, y }: Point): Point {
    return { x: x * this.view.scale + this.view.x, y: y * this.view.scale + this.view.y };
  }

  /** Brings a point of the drawing to a point of the screen. */
  put(point: Point, screen: Point, scale = this.view.scale): void {
    this.moveTo({ x: screen.x - point.x * scale, y: screen.y - point.y * scale, scale });
  }

  zoom(factor: number, around = this.middle): void {
    const { x, y, scale } = this.view;
    this.put(
      { x: (around.x - x) / scale, y: (around.y - y) / scale },
      around,
      Math.min(ZOOM.most, Math.max(ZOOM.least, scale * factor)),
    );
  }

  private get fitting(): number {
    return Math.max(
      ZOOM.least,
      Math.min(1, this.canvas.clientWidth / this.size.width, this.canvas.clientHeight / this.size.height),
    );
  }

  fit(): void {
    this.put({ x: this.size.width / 2, y: this.size.height / 2 }, this.middle, this.fitting);
  }

  /** Shows all if that can be read, and else the top, with `box` in the middle of it. */
  start(box: Box | undefined): void {
    if (this.fitting >= ZOOM.readable || !box) {
      this.fit();
      return;
    }
    const scale = Math.max(ZOOM.readable, Math.min(1, this.canvas.clientWidth / this.size.width));
    const isWide = this.size.width * scale > this.canvas.clientWidth + 1;
    this.put({ x: isWide ? box.x + box.width / 2 : this.size.width / 2, y: 0 }, { x: this.middle.x, y: 0 }, scale);
    this.bring(box);
  }

  private sees({ x, y, width, height }: Box, margin: number): boolean {
    const [start, end] = [this.onScreen({ x, y }), this.onScreen({ x: x + width, y: y + height })];
    return (
      start.x >= margin &&
      start.y >= margin &&
      end.x <= this.canvas.clientWidth - margin &&
      end.y <= this.canvas.clientHeight - margin
    );
  }

  /** Moves only if the box, or the top of a tall one, is out of sight. */
  bring(box: Box): void {
    const height = Math.min(box.height, this.middle.y / this.view.scale);
    // The legend and the minimap cover the foot of the canvas.
    const foot = Math.min(this.middle.y / 3 / this.view.scale, this.size.height - box.y - height);
    if (!this.sees({ ...box, height: height + foot }, box.y < 2 * MARGIN ? 0 : MARGIN)) {
      this.put({ x: box.x + box.width / 2, y: box.y + height / 2 }, this.middle, Math.max(this.view.scale, ZOOM.readable));
    }
  }
}
