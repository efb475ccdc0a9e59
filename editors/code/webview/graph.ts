// The one script of the graph's page, in the editor or as a file. It is its own layout worker too.

import { unpack } from "../src/graph-data";
import { Job, Layout, layOutAll } from "./layout";
import { Editor, Page } from "./page";
import { LayOut } from "./scene";

declare const acquireVsCodeApi: (() => Editor) | undefined;

type Answer = { layouts: Layout[] } | { problem: string };

function serveLayouts(): void {
  addEventListener("message", ({ data, ports }: MessageEvent<Job[]>) => {
    try {
      ports[0]?.postMessage({ layouts: layOutAll(data) });
    } catch (error) {
      ports[0]?.postMessage({ problem: String(error) });
    }
  });
}

function startWorker(): LayOut {
  const worker = new Worker(
    URL.createObjectURL(new Blob([document.currentScript?.textContent ?? ""], { type: "text/javascript" })),
  );
  // The policy of a page around this one, such as a notebook's, may forbid workers.
  const failure = new Promise<void>((resolve) => {
    worker.addEventListener("error", () => {
      resolve();
    });
  });
  const ask: LayOut = (jobs) =>
    new Promise((resolve, reject) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = ({ data }: MessageEvent<Answer>): void => {
        port1.close();
        if ("layouts" in data) {
          resolve(data.layouts);
        } else {
          reject(new Error(data.problem));
        }
      };
      worker.postMessage(jobs, [port2]);
    });
  return (jobs) => Promise.race([ask(jobs), failure.then(() => layOutAll(jobs))]);
}

if (typeof document === "undefined") {
  serveLayouts();
} else {
  const page = new Page(startWorker(), typeof acquireVsCodeApi === "undefined" ? undefined : acquireVsCodeApi());
  const embedded = document.getElementById("graph")?.textContent;
  if (embedded) {
    page.show(unpack(embedded));
  }
}
