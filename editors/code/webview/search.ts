// The search box: by name, or by a pattern that the server matches.

import { Position } from "../src/graph-data";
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
      const all = this.tree.graph.nodes.map(({ range }) => wanted.has(spell(range.start)));
      const named = this.named(pattern);
      this.show(
        places.length > 0 ? all.flatMap((isMatch, index) => (isMatch ? [index] : [])) : named,
        named.length > 0 ? undefined : problem,
      );
    }
  }

  /** Ops, values and arguments that have the text in their names; failing that, in their layers, lines or attributes. */
  private named(text: string): number[] {
    const [wanted, nodes] = [text.toLowerCase(), (text && this.tree?.graph.nodes) || []];
    const has = (it: string | undefined): boolean => it?.toLowerCase().includes(wanted) ?? false;
    const tests: ((node: (typeof nodes)[number]) => boolean)[] = [
      ({ label, detail }): boolean => wanted.startsWith("%") && (label === text || detail === text),
      ({ label, detail, holds }): boolean => has(label) || has(detail) || has(holds),
      ({ source, attributes, types }): boolean => has(source) || [...(attributes ?? []), ...(types ?? [])].some(has),
    ];
    const test = tests.find((it) => nodes.some(it));
    const isWeight = (index: number): number => Number(at(nodes, index).host !== undefined);
    return nodes.flatMap((node, index) => (test?.(node) ? [index] : [])).sort((a, b) => isWeight(a) - isWeight(b));
  }

  private run(): void {
    const [text, given] = [this.input.value.trim(), this.tree?.graph.search];
    const found = given?.pattern === text ? given.nodes : this.named(text);
    clearTimeout(this.timer);
    this.show(found);
    if (PATTERN.test(text) && this.query) {
      this.timer = setTimeout(this.query, PAUSE_MS, text);
    } else if (PATTERN.test(text) && found.length === 0 && given?.pattern !== text) {
      this.show([], "This page searches by name. `graph --query` adds the matches of a pattern.");
    }
  }

  private show(nodes: number[], problem?: string): void {
    const { tree } = this;
    [this.matches, this.current] = [tree ? nodes.map((index) => at(tree.items, index)) : [], undefined];
    this.tally.textContent = problem ?? (this.input.value.trim() && `${nodes.length.toLocaleString("en")} found`);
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
