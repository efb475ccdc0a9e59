// The user's own programs: finding those that are built, and naming them in the user's settings.

import { constants } from "node:fs";
import { access, readdir, stat } from "node:fs/promises";
import { delimiter, isAbsolute, join } from "node:path";
import * as vscode from "vscode";

const SECTION = "mlir-analyzer";
const OPTIMIZER = /[-_]opt$/;
const WORTH_OFFERING = /([-_](opt|translate)|^FileCheck)$/;
/** The folders on the way to a program, as in `build/cmake.linux/bin`. */
const BUILD_FOLDER = /^\.?(build|cmake|out$|bazel-bin$|install)/;
const DEEPEST = 4;

interface Found {
  name: string;
  path: string;
}

/** The setting has the scope `machine`, so no file of a workspace has a say in it. */
function named(): Record<string, string> {
  return vscode.workspace.isTrusted ? vscode.workspace.getConfiguration(SECTION).get("tools", {}) : {};
}

/** What the server is told. In an untrusted workspace it knows no program. */
export function serverSettings(): object {
  return { ...(JSON.parse(JSON.stringify(vscode.workspace.getConfiguration(SECTION))) as object), tools: named() };
}

export function optimizers(): string[] {
  return Object.entries(named()).flatMap(([name, path]) => (path && OPTIMIZER.test(name) ? [name] : []));
}

function entries(folder: string): Promise<string[]> {
  return readdir(folder).catch(() => []);
}

async function isProgram(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    return false;
  }
}

/** The folders in which a build under `folder` may have put its programs. */
async function buildFolders(folder: string, depth = 0, isInBuild = false): Promise<string[]> {
  const leadsOn = (name: string): boolean =>
    BUILD_FOLDER.test(name) ||
    (isInBuild ? depth < 2 || name === "bin" || name === "tools" : depth < 2 && /^(llvm|python|third_party)/.test(name));
  const children = depth < DEEPEST ? (await entries(folder)).filter(leadsOn) : [];
  const deeper = children.map((name) => buildFolders(join(folder, name), depth + 1, isInBuild || BUILD_FOLDER.test(name)));
  return [...(isInBuild ? [folder] : []), ...(await Promise.all(deeper)).flat()];
}

/** It lists folders, and runs nothing. */
async function find(isWanted: (name: string) => boolean): Promise<Found[]> {
  const built = await Promise.all((vscode.workspace.workspaceFolders ?? []).map(({ uri }) => buildFolders(uri.fsPath)));
  const installed = (await entries("/usr/lib")).filter((it) => it.startsWith("llvm-")).map((it) => join("/usr/lib", it, "bin"));
  const onPath = (process.env.PATH ?? "").split(delimiter).filter((it) => isAbsolute(it));
  const found: Found[] = [];
  for (const folder of new Set([...built.flat(), ...onPath, ...installed])) {
    for (const file of await entries(folder)) {
      const [name, path] = [file.replace(/\.exe$/, ""), join(folder, file)];
      if (isWanted(name) && (await isProgram(path))) {
        found.push({ name, path });
      }
    }
  }
  return found;
}

/** Lets the user choose the program for `wanted`, or any of those that are found. */
export async function nameTool(wanted?: string): Promise<void> {
  if (!vscode.workspace.isTrusted) {
    throw new Error("programs are run only in a trusted workspace");
  }
  const found = await find((name) => (wanted === undefined ? WORTH_OFFERING.test(name) : name === wanted));
  const items = found.map((it) => ({ label: it.name, description: it.path, found: it }));
  const other = { label: "Another program…", description: "", found: undefined };
  const placeHolder = wanted === undefined ? "A program that tests and previews may run" : `The program to run for ${wanted}`;
  const chosen = await vscode.window.showQuickPick([...items, other], { placeHolder, matchOnDescription: true });
  const tool = chosen && (chosen.found ?? (await askForProgram(wanted)));
  if (tool) {
    const tools = { ...named(), [tool.name]: tool.path };
    await vscode.workspace.getConfiguration(SECTION).update("tools", tools, vscode.ConfigurationTarget.Global);
  }
}

async function askForProgram(wanted: string | undefined): Promise<Found | undefined> {
  const name = wanted ?? (await vscode.window.showInputBox({ prompt: "Its name, as RUN lines spell it" }));
  const validateInput = (text: string): string | undefined => (isAbsolute(text) ? undefined : "The path must be absolute.");
  const path = name && (await vscode.window.showInputBox({ prompt: "Its path", validateInput }));
  return name && path ? { name, path } : undefined;
}
