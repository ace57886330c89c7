// Which `imblint` command to run: the setting's, the selected environment's, or the PATH's.

const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");

const SUFFIX = process.platform === "win32" ? ".exe" : "";

function workspaceFolders() {
  return (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
}

function configuredPath() {
  return vscode.workspace.getConfiguration("imblint").get("path").trim();
}

/** The Python extension's environments. In an untrusted workspace, none count. */
async function pythonEnvironments() {
  const python = vscode.workspace.isTrusted && vscode.extensions.getExtension("ms-python.python");
  try {
    return python ? (await python.activate())?.environments : undefined;
  } catch {
    return undefined;
  }
}

/** The command's absolute path, or undefined. A setting that names nothing has no fallback. */
async function locate(environments) {
  const configured = configuredPath();
  const candidates = configured
    ? fromSetting(configured)
    : [...(await inEnvironment(environments)), ...onPath("imblint")];
  return candidates.find((file) => isCommand(file) && (vscode.workspace.isTrusted || isOutside(file)));
}

function fromSetting(configured) {
  const [root = os.homedir()] = workspaceFolders();
  const name = configured
    .replace(/^~(?=[/\\])/, () => os.homedir())
    .replace("${workspaceFolder}", () => root);
  const file = path.resolve(root, name);
  return path.basename(name) === name ? onPath(name) : [file, file + SUFFIX];
}

async function inEnvironment(environments) {
  const selected = environments?.getActiveEnvironmentPath(vscode.workspace.workspaceFolders?.[0]);
  const python = selected && (await environments.resolveEnvironment(selected))?.executable.uri;
  const beside = python ? [".", "Scripts"] : [];
  return beside.map((folder) => path.join(python.fsPath, "..", folder, `imblint${SUFFIX}`));
}

function onPath(name) {
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter(path.isAbsolute);
  return folders.map((folder) => path.join(folder, path.extname(name) ? name : name + SUFFIX));
}

function isCommand(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Also through links: the PATH holds the workspace's `.venv` if that was active at start. */
function isOutside(file) {
  const spellings = (name) => (fs.existsSync(name) ? [name, fs.realpathSync(name)] : [name]);
  const roots = workspaceFolders().flatMap(spellings);
  return [file, path.dirname(file)].flatMap(spellings).every((name) =>
    roots
      .map((root) => path.relative(root, name))
      .every((way) => way.split(path.sep)[0] === ".." || path.isAbsolute(way)),
  );
}

module.exports = { configuredPath, locate, pythonEnvironments, workspaceFolders };
