// The page of the graph panel: a bar, and a drawing that scrolls and zooms.

import { FromPage, Graph, ToPage } from "../src/graph-data";
import { draw } from "./draw";
import { layOut } from "./layout";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

/** A new graph is shrunk to fit, but stays readable. */
const SMALLEST_FIT = 0.65;
const ZOOM = { least: 0.05, most: 3, step: 1.25 };

const editor = acquireVsCodeApi();
const [bar, view] = [document.createElement("header"), document.createElement("main")];
const [title, note] = [document.createElement("strong"), document.createElement("span")];
let drawing: SVGSVGElement | undefined;
let scale = 1;

/** Keeps the middle of the view where it is. */
function zoomTo(wanted: number): void {
  const [x, y] = [(view.scrollLeft + view.clientWidth / 2) / scale, (view.scrollTop + view.clientHeight / 2) / scale];
  scale = Math.min(ZOOM.most, Math.max(ZOOM.least, wanted));
  drawing?.setAttribute("width", String(drawing.viewBox.baseVal.width * scale));
  view.scrollTo(x * scale - view.clientWidth / 2, y * scale - view.clientHeight / 2);
}

function fittingScale(): number {
  const { width, height } = drawing?.viewBox.baseVal ?? { width: 1, height: 1 };
  return Math.min(1, view.clientWidth / width, view.clientHeight / height) * 0.99;
}

function button(label: string, description: string, zoom: () => number): HTMLElement {
  const element = Object.assign(document.createElement("button"), { textContent: label, title: description });
  element.addEventListener("click", () => {
    zoomTo(zoom());
  });
  return element;
}

function show(graph: Graph, fresh: boolean): void {
  const { scrollLeft, scrollTop } = view;
  title.textContent = graph.title;
  note.textContent = graph.cutShort ? `Only ${String(graph.nodes.length)} nodes are shown. Double-click one for its neighbours.` : "";
  drawing = draw(layOut(graph));
  view.replaceChildren(drawing);
  zoomTo(fresh ? Math.max(SMALLEST_FIT, fittingScale()) : scale);
  view.scrollTo(scrollLeft, scrollTop);
  if (fresh) {
    const start = view.querySelector(".focus") ?? view.querySelector(".op");
    start?.scrollIntoView({ block: "center", inline: "center" });
  }
}

function tell(type: "reveal" | "focus", { target }: Event): void {
  const index = target instanceof Element ? target.closest(".node")?.getAttribute("data-index") : undefined;
  if (index) {
    editor.postMessage({ type, node: Number(index) });
  }
}

view.addEventListener("click", tell.bind(null, "reveal"));
view.addEventListener("dblclick", tell.bind(null, "focus"));
view.addEventListener("keydown", (event) => {
  if (event.key === "Enter") {
    tell("reveal", event);
  }
});
view.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
  if (buttons === 1) {
    view.scrollBy(-movementX, -movementY);
  }
});
view.addEventListener("wheel", (event) => {
  if (event.ctrlKey) {
    event.preventDefault();
    zoomTo(scale * ZOOM.step ** -Math.sign(event.deltaY));
  }
});
window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  if ("graph" in data) {
    show(data.graph, data.fresh);
  } else {
    note.textContent = `Out of date: ${data.problem}`;
  }
});

bar.append(
  title,
  note,
  button("−", "Zoom out", () => scale / ZOOM.step),
  button("+", "Zoom in", () => scale * ZOOM.step),
  button("Fit", "Show the whole graph", fittingScale),
);
document.body.append(bar, view);
editor.postMessage({ type: "ready" });
