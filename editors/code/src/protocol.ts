// The server's own requests, which docs/protocol.md describes.

import { Location, Range, RequestType, TextDocumentPositionParams, TextEdit } from "vscode-languageclient/node";
import { PackedGraph } from "./graph-data";

/** What each request takes, and each of the server's commands as its one argument. */
export interface ViewParams extends TextDocumentPositionParams {
  symbol?: string;
  pipeline?: string;
  step?: number;
  run?: number;
  neighbourhood?: boolean;
  tool?: string;
  live?: boolean;
  tflite?: boolean;
}

export interface Pass {
  name: string;
  summary: string;
  /** Whether it would change the function; null if that is not known. */
  changes: boolean | null;
}

export interface Preview {
  subject: string;
  symbol: string | null;
  range: Range;
  version: number;
  steps: string[];
  before: string;
  after: string;
  edits: TextEdit[];
  remarks: { range: Range; message: string }[];
  patterns: { name: string; count: number }[];
  commands: string[];
}

export interface Failure {
  range: Range;
  message: string;
  expected: string | null;
  actual: string | null;
}

export interface Outcome {
  status: "passed" | "failed" | "skipped";
  reason: string | null;
  failures: Failure[];
  log: string;
}

export interface Validation {
  verdict: "same" | "different" | "notChecked";
  detail: string;
}

export interface DumpDiff {
  title: string;
  before: string;
  after: string;
}

export interface HistoryEvent {
  what: string;
  title: string;
  range: Range;
  text: string;
}

export type View<Answer> = RequestType<ViewParams, Answer, void>;

function view<Answer>(name: string): View<Answer> {
  return new RequestType(`mlirAnalyzer/${name}`);
}

export const requests = {
  passes: view<Pass[]>("passes"),
  preview: view<Preview>("preview"),
  validate: view<Validation>("validate"),
  runLit: view<string>("runLit"),
  tests: view<{ name: string; range: Range }[]>("tests"),
  runTest: view<Outcome>("runTest"),
  updateChecks: view<{ version: number; edits: TextEdit[] }>("updateChecks"),
  diffDump: view<DumpDiff>("diffDump"),
  history: view<HistoryEvent[]>("history"),
  slice: view<string>("slice"),
  graph: view<PackedGraph>("packedGraph"),
};

export const query = new RequestType<{ pattern: string; textDocument?: { uri: string } }, Location[], void>("mlirAnalyzer/query");

/** `mlir-binary:/a/model.tflite.mlir` is the text of the file `/a/model.tflite`. */
export const BINARY_SCHEME = "mlir-binary";
export const binaryText = new RequestType<{ uri: string }, string, unknown>("mlirAnalyzer/binaryText");
export const madeBy = new RequestType<TextDocumentPositionParams, Location[], unknown>("mlirAnalyzer/madeBy");
