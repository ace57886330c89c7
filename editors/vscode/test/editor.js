// A real VS Code, served by code-server on loopback and shown in a headless Chromium.

const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { chromium } = require("playwright-core");

const EXTENSION = path.join(__dirname, "..");
const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

/** From the variable of that name, or else from the PATH. */
function program(name) {
  const variable = name.toUpperCase().replace("-", "_");
  const folders = process.env.PATH.split(path.delimiter);
  const found = process.env[variable] ?? folders.map((f) => path.resolve(f, name)).find(fs.existsSync);
  if (!found) throw new Error(`put ${name} on the PATH, or set ${variable}`);
  return found;
}

function write(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
}

class Editor {
  constructor(test) {
    this.test = test;
    this.home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "imblint-vscode-")));
    this.workspace = path.join(this.home, "fraud");
  }

  /** `search` is the PATH, which otherwise has no imblint on it. */
  async start({ search = [], isTrusted = true, extensions = [] } = {}) {
    const settings = JSON.stringify(SETTINGS);
    write(this.home, { "data/User/settings.json": settings, "data/Machine/settings.json": settings });
    const folders = process.env.PATH.split(path.delimiter);
    const others = folders.filter((folder) => !fs.existsSync(path.join(folder, "imblint")));
    const env = {
      HOME: this.home,
      PATH: [...search, ...others].join(path.delimiter),
      EXTENSIONS_GALLERY: "{}",
      VSCODE_CLI: "1", // Or it takes the PATH of a login shell.
    };
    const place = ["--user-data-dir", path.join(this.home, "data"), "--extensions-dir", path.join(this.home, "extensions")];
    for (const vsix of [path.join(EXTENSION, "imblint.vsix"), ...extensions]) {
      execFileSync(program("code-server"), [...place, "--install-extension", vsix], { env });
    }
    const flags = "--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check".split(" ");
    if (isTrusted) flags.push("--disable-workspace-trust");
    const server = spawn(program("code-server"), [...place, ...flags], { env, detached: true });
    let browser;
    this.test.after(async () => {
      await this.screenshot("last").catch(() => {});
      await browser?.close();
      fs.cpSync(path.join(this.home, "data/logs"), path.join(EXTENSION, "screenshots/logs"), { recursive: true });
      process.kill(-server.pid, "SIGKILL");
      fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
    });
    let address;
    while (!address) [address] = /http:\/\/127\.0\.0\.1:\d+/.exec(await once(server.stdout, "data")) ?? [];

    browser = await chromium.launch({
      executablePath: program("chromium"),
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    this.page = await browser.newPage({ viewport: { width: 1100, height: 620 } });
    this.page.setDefaultTimeout(Number(process.env.PATIENCE ?? 120) * 1000);
    await this.page.goto(`${address}/?folder=${this.workspace}`);
    await this.page.locator(".explorer-item").first().waitFor();
    // Until the extensions are registered, a notebook would open as JSON.
    const listed = this.page.locator(".quick-input-list .monaco-list-row", { hasText: "imblint: Restart" });
    for (let tries = 0; tries < 60 && !(await listed.count()); tries++) {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("F1");
      await this.page.keyboard.type("imblint");
      await this.page.waitForTimeout(2000);
    }
    await this.page.keyboard.press("Escape");
  }

  async open(name) {
    await this.page.locator(".explorer-item", { hasText: name }).dblclick();
    await this.page.locator(".tab.active", { hasText: name }).waitFor();
  }

  async run(command) {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(`>${command}`);
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: command }).first().click();
  }

  /** Waits until the status bar counts this many errors. */
  async errors(count) {
    const counter = this.page.locator('[id="status.problems"]');
    await counter.filter({ hasText: new RegExp(`^\\s*${count}\\s`) }).waitFor();
  }

  async sees(text, selector = "body") {
    await this.page.locator(selector).getByText(text).first().waitFor();
  }

  screenshot(name) {
    return this.page.screenshot({ path: path.join(EXTENSION, "screenshots", `${name}.png`) });
  }
}

/** Stands in for Microsoft's Python extension, with one environment, whose Python is `python`. */
async function pythonExtension(folder, python) {
  const manifest = { name: "python", publisher: "ms-python", version: "1.0.0", main: "main.js" };
  write(folder, {
    "package.json": JSON.stringify({ ...manifest, engines: { vscode: "^1.91.0" }, activationEvents: [] }),
    "main.js": `exports.activate = () => ({ environments: {
      getActiveEnvironmentPath: () => ({ id: "selected", path: ${JSON.stringify(python)} }),
      resolveEnvironment: async ({ path }) => ({ executable: { uri: require("vscode").Uri.file(path) } }),
      onDidChangeActiveEnvironmentPath: () => ({ dispose() {} }),
    } });`,
  });
  const flags = "package --no-dependencies --allow-missing-repository --skip-license --out python.vsix";
  execFileSync(path.join(EXTENSION, "node_modules/.bin/vsce"), flags.split(" "), { cwd: folder, stdio: "pipe" });
  return path.join(folder, "python.vsix");
}

module.exports = { Editor, program, pythonExtension, write };
