// The search box: by name, or by a pattern that the server matches.

import { GraphNode, Position } from "../src/graph-data";
import { button, html } from "./dom";
import { Item, Tree, at } from "./tree";

const PAUSE_MS = 200;

/** Where a text has these, it is no name. */
const PATTERN = /[([{|]/;

export class Search {
  readonly input = html("input", { type: "search", "aria-label": "Search", placeholder: "Search ( / )" });
  private readonly tally = html("output", {});
  readonly element = html(
    "div",
    { class: "search" },
    this.input,
    this.tally,
    button("↑", "Previous match (Shift+Enter)", this.step.bind(this, -1)),
    button("↓", "Next match (Enter)", this.step.bind(this, 1)),
  );
  matches: Item[] = [];
  private current: number | undefined;
  private tree: Tree | undefined;
  private timer: number | undefined;

  constructor(
    private readonly onChange: () => void,
    private readonly visit: (item: Item) => void,
    private readonly query: ((pattern: string) => void) | undefined,
  ) {
    this.input.title = query
      ? "An op, a value, a layer, a Python line, or a pattern such as tf.Relu(tf.BiasAdd)"
      : "An op, a value, a layer or a Python line";
    this.input.addEventListener("input", this.run.bind(this));
    this.input.addEventListener("keydown", ({ key, shiftKey }) => {
      if (key === "Enter") {
        this.step(shiftKey ? -1 : 1);
      }
    });
  }

  use(tree: Tree): void {
    this.tree = tree;
    this.input.value ||= tree.graph.search?.pattern ?? "";
    this.run();
  }

  /** The server's answer. */
  receive(pattern: string, places: Position[], problem: string | undefined): void {
    const spell = ({ line, character }: Position): string => [line, character].join();
    const wanted = new Set(places.map(spell));
    if (pattern === this.input.value.trim() && this.tree) {
      const { items, graph } = this.tree;
      const found =
        places.length > 0
          ? items.filter((_, index) => wanted.has(spell(at(graph.nodes, index).range.start)))
          : this.named(pattern);
      this.show(found, found.length > 0 ? undefined : problem);
    }
  }

  /** Ops, values and arguments that have the text in their names; failing that layers, and then lines or attributes. */
  private named(text: string): Item[] {
    const [{ tree }, wanted] = [this, text.toLowerCase()];
    if (!tree || !text) {
      return [];
    }
    const has = (it: string | undefined): boolean => it?.toLowerCase().includes(wanted) ?? false;
    const nodes = (test: (node: GraphNode) => boolean): Item[] =>
      tree.items.filter((_, index) => test(at(tree.graph.nodes, index)));
    const ways: (() => Item[])[] = [
      (): Item[] =>
        nodes(({ label, detail, name }) => (wanted.startsWith("%") && (label === text || detail === text)) || name === text),
      (): Item[] => nodes(({ label, detail, holds }) => has(label) || has(detail) || has(holds)),
      (): Item[] => [
        ...tree.layers.filter(({ layer }) => layer?.kind === "scope" && has(layer.label)),
        ...nodes(({ name }) => has(name)),
      ],
      (): Item[] => nodes(({ source, attributes, types }) => has(source) || [...(attributes ?? []), ...(types ?? [])].some(has)),
    ];
    const found = ways.reduce<Item[]>((all, way) => (all.length > 0 ? all : way()), []);
    // Weights come last.
    return found.sort((a, b) => Number(a.shown === 0) - Number(b.shown === 0) || a.first - b.first);
  }

  private run(): void {
    const [text, given, items] = [this.input.value.trim(), this.tree?.graph.search, this.tree?.items ?? []];
    const found = given?.pattern === text ? given.nodes.map((index) => at(items, index)) : this.named(text);
    clearTimeout(this.timer);
    this.show(found);
    if (PATTERN.test(text) && this.query) {
      this.timer = setTimeout(this.query, PAUSE_MS, text);
    } else if (PATTERN.test(text) && found.length === 0 && given?.pattern !== text) {
      this.show([], "This page searches by name. `graph --query` adds the matches of a pattern.");
    }
  }

  private show(found: Item[], problem?: string): void {
    [this.matches, this.current] = [found, undefined];
    this.tally.textContent = problem ?? (this.input.value.trim() && `${found.length.toLocaleString("en")} found`);
    this.tally.title = problem ?? "";
    this.onChange();
  }

  private step(by: 1 | -1): void {
    const { length } = this.matches;
    if (length > 0) {
      this.current = ((this.current ?? (by > 0 ? -1 : 0)) + by + length) % length;
      this.tally.textContent = `${(this.current + 1).toLocaleString("en")} of ${length.toLocaleString("en")}`;
      this.visit(at(this.matches, this.current));
    }
  }
}
