// Starts `imblint server`, which does all the work.

const { execFile } = require("node:child_process");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const { configuredPath, locate, pythonEnvironments, workspaceFolders } = require("./locate");

const INSTALL = 'In a clone of imblint, run: pip install ".[server]"';
const DOCUMENTS = ["file", "untitled", "vscode-notebook-cell"].map((scheme) => ({
  scheme,
  language: "python",
}));

let client;
let starting = Promise.resolve();

async function activate(context) {
  const log = vscode.window.createOutputChannel("imblint", { log: true });
  let selection;

  async function start() {
    await deactivate();
    const environments = await pythonEnvironments();
    selection?.dispose();
    selection = environments?.onDidChangeActiveEnvironmentPath(restart);
    const command = await locate(environments);
    if (!command) return complain(whyNotFound());

    // A version manager's shim picks its Python by the files in the working directory.
    const cwd = (vscode.workspace.isTrusted && workspaceFolders()[0]) || context.extensionPath;
    const failure = await tryOut(command, cwd);
    if (failure) return complain(`${command} cannot start its server. ${failure}`);
    log.info(`Using ${command}`);
    client = new LanguageClient(
      "imblint",
      { command, args: ["server"], options: { cwd } },
      { documentSelector: DOCUMENTS, outputChannel: log },
    );
    await client.start();
  }

  function restart() {
    starting = starting.then(start).catch((error) => log.error(error));
    return starting;
  }

  function complain(message) {
    log.error(message);
    // A notification would make a link of `[text](target)` in a path.
    const plain = message.replaceAll("](", "] (");
    vscode.window.showWarningMessage(plain, "Try Again", "Open Settings").then((choice) => {
      if (choice === "Try Again") restart();
      else if (choice) vscode.commands.executeCommand("workbench.action.openSettings", "imblint.path");
    });
  }

  context.subscriptions.push(
    log,
    vscode.commands.registerCommand("imblint.restart", restart),
    vscode.commands.registerCommand("imblint.showExperiments", async () => {
      await (client ? starting : restart());
      if (client) await showExperiments();
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((e) => e.affectsConfiguration("imblint.path") && restart()),
  );
  await restart();
}

async function deactivate() {
  const running = client;
  client = undefined;
  await running?.dispose().catch(() => {});
}

/** The server makes up the page, and keeps it up to date. */
async function showExperiments() {
  const { activeNotebookEditor, activeTextEditor, showTextDocument } = vscode.window;
  const file = (activeNotebookEditor?.notebook ?? activeTextEditor?.document)?.uri;
  if (!file) return;
  const title = `/${file.path.split("/").pop()} experiments`;
  const page = vscode.Uri.from({ scheme: "imblint", path: title, query: file.toString() });
  await showTextDocument(page, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
}

function whyNotFound() {
  const untrusted = vscode.workspace.isTrusted ? "" : " outside this untrusted workspace";
  if (configuredPath()) {
    return `The setting imblint.path names no command${untrusted}: ${configuredPath()}`;
  }
  const places = untrusted || " in the selected Python environment or on the PATH";
  return `imblint was not found${places}. ${INSTALL}`;
}

/** With no input the server ends at once. If it cannot start, its last line says why. */
function tryOut(command, cwd) {
  return new Promise((resolve) => {
    const report = (error, _, stderr) => resolve(error && (stderr.trim().split("\n").pop() || error.message));
    execFile(command, ["server"], { cwd, timeout: 60_000 }, report).stdin.end();
  });
}

module.exports = { activate, deactivate };
