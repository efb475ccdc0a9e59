// The page around the drawing: its bar, breadcrumbs, side panel and keys, and the editor behind it.

import { FromPage, Graph, Subject, ToPage, unpack } from "../src/graph-data";
import { MODES, Mode } from "./colours";
import { describe } from "./details";
import { button, html } from "./dom";
import { LayOut } from "./scene";
import { Search } from "./search";
import { Item, Tree } from "./tree";
import { Snapshot, Viewer } from "./viewer";
import { count, title, totalFlops } from "./words";

const ZOOM_STEP = 1.25;
const SAVING_PAUSE_MS = 200;
/** A pointer that has moved further has dragged. */
const CLICK_REACH = 4;
const KEYS = "Arrows move, Space opens or closes, Escape goes up a layer, Enter goes to the text, Backspace goes back";

interface Stop {
  subject?: Subject;
  snapshot?: Snapshot;
}

export interface Editor {
  postMessage(message: FromPage): void;
  getState(): (Stop & { mode: Mode }) | undefined;
  setState(state: Stop & { mode: Mode }): void;
}

function isSame(a: Subject | undefined, b: Subject | undefined): boolean {
  const name = (it: Subject | undefined): string =>
    JSON.stringify([it?.textDocument, it?.symbol, it?.pipeline, it?.step, it?.neighbourhood && it.position]);
  return name(a) === name(b);
}

export class Page {
  private readonly viewer: Viewer;
  private readonly search: Search;
  private readonly back = button("←", "Back (Backspace)", this.goBack.bind(this));
  private readonly modes = html(
    "select",
    { title: "Colour by", "aria-label": "Colour by" },
    ...Object.entries(MODES).map(([value, name]) => html("option", { value }, name)),
  );
  private readonly crumbs = html("nav", { "aria-label": "Breadcrumbs" });
  private readonly note = html("p", { class: "note", role: "status" }, "Loading…");
  private readonly panel = html("aside", {});
  private readonly history: Stop[] = [];
  private subject: Subject | undefined;
  /** Where to stand in the graph that has been asked for. */
  private awaited: Snapshot | undefined;
  private saving: number | undefined;

  constructor(
    layOut: LayOut,
    private readonly editor: Editor | undefined,
  ) {
    const viewer = (this.viewer = new Viewer(layOut, () => this.search.matches, this.describe.bind(this), this.save.bind(this)));
    const query = (pattern: string): void => editor?.postMessage({ type: "query", pattern });
    this.search = new Search(viewer.mark.bind(viewer), this.jump.bind(this), editor && query);
    const { camera } = viewer;
    const zoom = [
      button("−", "Zoom out (-)", () => {
        camera.zoom(1 / ZOOM_STEP);
      }),
      button("+", "Zoom in (+)", () => {
        camera.zoom(ZOOM_STEP);
      }),
    ];
    const whole = [
      button("Fit", "Show the whole graph (0)", camera.fit.bind(camera)),
      button("Reset", "Fold the layers as at first (Home)", this.reset.bind(this)),
    ];
    const stage = html("div", { class: "stage" }, camera.canvas, viewer.legend, camera.minimap);
    document.body.append(
      html("header", {}, this.back, this.search.element, this.modes, ...zoom, ...whole),
      this.crumbs,
      this.note,
      html("main", {}, stage, this.panel),
    );
    this.crumbs.title = KEYS;
    this.listen();

    const { subject, snapshot, mode } = editor?.getState() ?? { mode: "kind" };
    [this.modes.value, viewer.mode, this.awaited] = [mode, mode, snapshot];
    editor?.postMessage({ type: "ready" });
    if (subject) {
      editor?.postMessage({ type: "show", subject, fresh: true });
    }
  }

  private listen(): void {
    const { viewer } = this;
    const { canvas } = viewer.camera;
    const isToggle = (target: EventTarget | null): boolean => target instanceof Element && target.closest(".toggle") !== null;
    // The side panel may move the drawing between two clicks, so the first says which box is meant.
    let clicked: Item | undefined;
    canvas.addEventListener("click", ({ target, detail }) => {
      const item = viewer.itemOf(target);
      if (viewer.camera.dragged > CLICK_REACH) {
        return;
      }
      if (detail > 1 || isToggle(target)) {
        this.toggle(detail > 1 ? clicked : item);
        clicked = undefined;
      } else {
        viewer.select((clicked = item));
        const box = viewer.box(item);
        if (box && !box.isOpen) {
          viewer.camera.bring(box);
          this.reveal(item, false);
        }
      }
    });
    this.modes.addEventListener("change", () => {
      viewer.mode = this.modes.value as Mode;
      viewer.paint();
      this.save();
      this.convertIfAsked();
    });
    window.addEventListener("keydown", (event) => {
      const isTyping = event.target instanceof HTMLElement && event.target !== document.body;
      const isFind = (event.ctrlKey || event.metaKey) && event.key === "f";
      if (isTyping && event.key === "Escape") {
        canvas.focus();
      } else if (
        (isFind || !(isTyping || event.ctrlKey || event.metaKey || event.altKey)) &&
        this.press(isFind ? "/" : event.key)
      ) {
        event.preventDefault();
      }
    });
    window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
      if (this.editor) {
        this.receive(data);
      }
    });
  }

  /** Whether the key has a meaning. */
  private press(key: string): boolean {
    const { viewer } = this;
    const [{ camera }, item] = [viewer, viewer.box(viewer.selected)?.item];
    const move = (x: number, y: number) => (): void => {
      const next = viewer.neighbour({ x, y });
      const box = viewer.box(next);
      if (box) {
        viewer.select(next);
        camera.bring(box);
      }
    };
    const keys: Record<string, () => void> = {
      ArrowUp: move(0, -1),
      ArrowDown: move(0, 1),
      ArrowLeft: move(-1, 0),
      ArrowRight: move(1, 0),
      " ": this.toggle.bind(this, item),
      Enter: this.reveal.bind(this, item, true),
      Escape: item?.parent?.parent ? this.toggle.bind(this, item.parent) : viewer.select.bind(viewer, undefined),
      Backspace: this.goBack.bind(this),
      Home: this.reset.bind(this),
      "/": this.search.input.select.bind(this.search.input),
      "+": () => {
        camera.zoom(ZOOM_STEP);
      },
      "=": () => {
        camera.zoom(ZOOM_STEP);
      },
      "-": () => {
        camera.zoom(1 / ZOOM_STEP);
      },
      0: camera.fit.bind(camera),
    };
    keys[key]?.();
    return key in keys;
  }

  private receive(message: ToPage): void {
    const { viewer } = this;
    if (message.type === "graph") {
      const stays = !message.fresh || isSame(message.subject, this.subject);
      if (!stays && !this.awaited) {
        this.remember();
      }
      const snapshot = this.awaited ?? (stays ? viewer.snapshot() : undefined);
      [this.subject, this.awaited] = [message.subject, undefined];
      this.show(unpack(message.graph), snapshot);
    } else if (message.type === "problem") {
      this.awaited = undefined;
      this.note.textContent = `${viewer.tree ? "Out of date" : "No graph"}: ${message.problem}`;
    } else if (message.type === "matches") {
      this.search.receive(message.pattern, message.places, message.problem);
    } else {
      const item = viewer.tree?.itemAt(message.position, (it) => viewer.box(it)?.item.index === it.index);
      if (item && item !== viewer.selected) {
        this.attempt(viewer.visit(item));
      } else if (!item && message.isOnCode && this.subject && !this.subject.pipeline && !this.subject.neighbourhood) {
        // It may be in another function.
        this.editor?.postMessage({
          type: "show",
          subject: { ...this.subject, symbol: undefined, position: message.position },
          fresh: true,
        });
      }
    }
  }

  show(graph: Graph, snapshot?: Snapshot): void {
    const tree = new Tree(graph);
    this.note.textContent = graph.cutShort
      ? `Only the ${count(graph.nodes.length, "node")} nearest to the cursor are shown. Ask for the graph elsewhere to see the others.`
      : "";
    for (const option of this.modes.options) {
      option.hidden = !this.editor && (option.value === "run" || (option.value === "tflite" && !graph.tflite));
    }
    this.search.use(tree);
    this.attempt(this.viewer.show(tree, snapshot));
    this.convertIfAsked();
  }

  /** Converting takes long, so it is done only while its colours are shown. */
  private convertIfAsked(): void {
    const tflite = this.viewer.mode === "tflite";
    if (this.subject && tflite !== (this.subject.tflite ?? false)) {
      this.editor?.postMessage({ type: "show", subject: { ...this.subject, tflite }, fresh: false });
    }
  }

  private attempt(work: Promise<void>): void {
    work.catch((error: unknown) => (this.note.textContent = `The graph cannot be drawn: ${String(error)}`));
  }

  private save(): void {
    clearTimeout(this.saving);
    this.saving = setTimeout(() => {
      if (this.subject) {
        this.editor?.setState({ subject: this.subject, snapshot: this.viewer.snapshot(), mode: this.viewer.mode });
      }
    }, SAVING_PAUSE_MS);
  }

  private remember(): void {
    const snapshot = this.viewer.snapshot();
    if (snapshot) {
      this.history.push({ subject: this.subject, snapshot });
    }
  }

  private goBack(): void {
    const [stop, { tree }] = [this.history.pop(), this.viewer];
    if (stop?.subject && !isSame(stop.subject, this.subject)) {
      this.awaited = stop.snapshot;
      this.editor?.postMessage({ type: "show", subject: stop.subject, fresh: true });
    } else if (stop && tree) {
      this.attempt(this.viewer.show(tree, stop.snapshot));
    }
  }

  private jump(item: Item): void {
    this.remember();
    this.attempt(this.viewer.visit(item));
  }

  private toggle(item: Item | undefined): void {
    if (item?.layer) {
      this.remember();
      this.attempt(this.viewer.toggle(item));
    }
  }

  private reset(): void {
    this.remember();
    this.attempt(this.viewer.closeAll());
  }

  private reveal(item: Item | undefined, focus: boolean): void {
    const node = item && this.viewer.tree?.graph.nodes[item.index ?? item.first];
    if (node && node.change !== "added") {
      this.editor?.postMessage({ type: "reveal", range: node.range, focus });
    }
  }

  private actions(tree: Tree, item: Item): HTMLElement[] {
    const [{ subject, editor }, node, box] = [this, tree.node(item), this.viewer.box(item)];
    const other = (more: Partial<Subject>) => (): void => {
      if (subject && node) {
        editor?.postMessage({
          type: "show",
          subject: { textDocument: subject.textDocument, position: node.range.start, ...more },
          fresh: true,
        });
      }
    };
    const isInFile = editor && node?.change !== "added";
    const all = [
      box?.item.layer &&
        button(box.isOpen ? "Close" : box.item.isFolded ? "Show weights" : "Open", "Space", this.toggle.bind(this, box.item)),
      isInFile && button("Go to text", "Enter", this.reveal.bind(this, item, true)),
      isInFile && node && button("Neighbours", "The ops within three steps", other({ neighbourhood: true })),
      isInFile && node?.callee && button(`Graph of ${node.callee}`, "The callee alone", other({ symbol: node.callee })),
    ];
    return all.filter((it) => it instanceof HTMLElement);
  }

  private describe(): void {
    const { tree, selected } = this.viewer;
    if (!tree) {
      return;
    }
    const path = (selected?.path ?? []).filter((item) => !item.isFolded || item === selected);
    const totals = [count(tree.root.ops, "op"), tree.root.flops > 0 && !tree.graph.symbolic && totalFlops(tree)]
      .filter(Boolean)
      .join(" · ");
    const crumbs = path.flatMap((item) => ["›", button(title(tree, item), "Show it", this.jump.bind(this, item))]);
    this.crumbs.replaceChildren(
      button(tree.graph.title, "Back to the start", this.reset.bind(this)),
      ...(selected ? crumbs : [html("small", {}, totals)]),
    );
    const close = button("×", "Close", this.viewer.select.bind(this.viewer, undefined));
    this.panel.replaceChildren(
      ...(selected ? [close, ...describe(tree, selected, this.actions(tree, selected), this.jump.bind(this))] : []),
    );
    this.back.disabled = this.history.length === 0;
    this.save();
  }
}
