// The server's own requests, which docs/editors.md describes.

import { Range, RequestType, TextDocumentPositionParams } from "vscode-languageclient/node";

export interface Pass {
  name: string;
  summary: string;
  /** Whether it would change the function; null if that is not known. */
  changes: boolean | null;
}

export interface PreviewParams extends TextDocumentPositionParams {
  pipeline: string;
}

export interface Preview {
  subject: string;
  range: Range;
  before: string;
  after: string;
  remarks: { range: Range; message: string }[];
}

export const passesRequest = new RequestType<TextDocumentPositionParams, Pass[] | null, void>("mlirAnalyzer/passes");
export const previewRequest = new RequestType<PreviewParams, Preview | null, void>("mlirAnalyzer/preview");
