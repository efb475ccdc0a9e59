// Real VS Code with the extension installed: code-server on loopback, in a headless Chromium.

import { ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { Browser, Locator, Page, chromium } from "playwright-core";

/** Only a failure waits this long. */
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 240_000);

const SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.tips.enabled": false,
  "workbench.activityBar.location": "hidden",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "telemetry.telemetryLevel": "off",
  "npm.fetchOnlinePackageInfo": false,
  "json.schemaDownload.enable": false,
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "files.autoSave": "off",
  "extensions.autoUpdate": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "remote.autoForwardPorts": false,
  "workbench.editorLargeFileConfirmation": 1024,
};

function required(name: string): string {
  const value = process.env[name];
  if (!value) {
    throw new Error(`${name} is not set`);
  }
  return value;
}

async function addressOf(server: ChildProcess): Promise<string> {
  for await (const line of server.stdout ? createInterface(server.stdout) : []) {
    const address = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(line)?.[1];
    if (address) {
      return address;
    }
  }
  throw new Error("code-server ended before it listened");
}

export class Workbench {
  private readonly home = mkdtempSync(join(tmpdir(), "mlir-analyzer-e2e-"));
  readonly folder = join(this.home, "models");
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;
  page!: Page;

  async start(files: Record<string, string>): Promise<void> {
    this.configure("User", SETTINGS);
    this.configure("Machine", {});
    mkdirSync(this.folder);
    for (const [name, text] of Object.entries(files)) {
      this.write(name, text);
    }
    const address = await this.serve();
    const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
    this.browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args });
    this.page = await this.browser.newPage({ viewport: { width: 1500, height: 860 } });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.page.goto(`${address}/?folder=${encodeURIComponent(this.folder)}`);
    await this.page.locator(".explorer-item").first().waitFor();
    await this.run("View: Close Primary Side Bar");
  }

  /** Replaces the settings of that scope. */
  configure(scope: "User" | "Machine", settings: object): void {
    mkdirSync(join(this.home, "data", scope), { recursive: true });
    writeFileSync(join(this.home, "data", scope, "settings.json"), JSON.stringify(settings));
  }

  private async serve(): Promise<string> {
    const program = process.env.CODE_SERVER ?? "code-server";
    const folders = ["--user-data-dir", "data", "--extensions-dir", "extensions", "--config", "config.yaml"];
    const own = folders.map((word) => (word.startsWith("--") ? word : join(this.home, word)));
    // With no gallery, nothing is looked up beyond this machine.
    const env = { ...process.env, EXTENSIONS_GALLERY: "{}" };
    execFileSync(program, [...own, "--install-extension", required("VSIX")], { env, stdio: "inherit" });
    const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"];
    const flags = [...own, ...quiet, "--auth", "none", "--bind-addr", "127.0.0.1:0"];
    this.server = spawn(program, flags, { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
    const address = await addressOf(this.server);
    this.server.stdout?.resume();
    return address;
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid && this.server.exitCode === null) {
      const ended = once(this.server, "exit");
      // Its process group has the extension host and the language server too.
      process.kill(-this.server.pid, "SIGKILL");
      await ended;
    }
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  /** A tab of the browser beside the editor's. */
  async otherPage(): Promise<Page> {
    if (!this.browser) {
      throw new Error("the browser has not started");
    }
    return this.browser.newPage();
  }

  /** Types into the open quick input, and picks the row that has `text`. */
  async pick(text: string, prefix = ""): Promise<void> {
    await this.page.locator(".quick-input-box input").fill(prefix + text);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: text }).first().click();
  }

  async answer(text: string): Promise<void> {
    await this.page.locator(".quick-input-message").waitFor();
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async run(command: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.pick(command, ">");
  }

  /** Saves a file as another program would. */
  write(name: string, text: string | Uint8Array): void {
    mkdirSync(dirname(join(this.folder, name)), { recursive: true });
    writeFileSync(join(this.folder, name), text);
  }

  /** Opens a file, alone. */
  async open(name: string): Promise<void> {
    await this.run("View: Close All Editor Groups");
    await this.openToo(name);
  }

  /** By its whole path, since the editor's list of files may not have a new one yet. */
  async openToo(name: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.pick(name, `${this.folder}/`);
    await this.page.locator(".tab.active", { hasText: name }).waitFor();
  }

  /** The text editor of the first group. */
  get source(): Locator {
    return this.page.locator(".editor-group-container").first().locator(".monaco-editor:visible").first();
  }

  /** A word in the source editor's line that has `line` in it. */
  word(line: string, word: string): Locator {
    return this.source.locator(".view-line", { hasText: line }).getByText(word).first();
  }

  lens(title: string): Locator {
    return this.source.locator(".codelens-decoration a", { hasText: title }).first();
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(required("SCREENSHOTS"), `${name}.png`) });
  }
}
