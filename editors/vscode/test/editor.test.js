// Needs `imblint`, `code-server` and `chromium`. Pictures go to `screenshots/`.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const { Editor, program, pythonExtension, write } = require("./editor");

const IMBLINT = program("imblint");
const CELLS = [
  `import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
`,
  `df = pd.read_csv("payments.csv")
X, y = df.drop(columns="fraud"), df["fraud"]
X, y = SMOTE().fit_resample(X, y)`,
  `X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y)
model = RandomForestClassifier().fit(X_train, y_train)
print(f1_score(y_test, model.predict(X_test)))
`,
];
const LEAKY = CELLS.join("\n");
const NOTEBOOK = JSON.stringify({
  nbformat: 4,
  nbformat_minor: 4,
  metadata: { language_info: { name: "python" } },
  cells: [
    { cell_type: "markdown", metadata: {}, source: "Don't (parse) me" },
    ...CELLS.map((source) => ({ cell_type: "code", metadata: {}, outputs: [], execution_count: null, source })),
  ],
});

/** An imblint that leaves a file beside itself when it is run. */
const TELLTALE = `#!/bin/sh\ntouch "$0.ran"\nexec "${IMBLINT}" "$@"\n`;

test("a script: the finding, its trace, its rule and its fix", async (t) => {
  const editor = new Editor(t);
  write(editor.workspace, { "train.py": LEAKY, "pyproject.toml": "[tool.imblint]\n" });
  await editor.start({ search: [path.dirname(IMBLINT)] });
  const { page } = editor;
  await editor.open("train.py");
  await editor.errors(1);

  await editor.run("Go to Next Problem (Error, Warning, Info)");
  await editor.sees(/train\.py\(10, 36\)/, ".marker-widget");
  await editor.screenshot("script");
  await page.locator(".marker-widget a.code-link").click();
  const preview = page.frameLocator("iframe.webview").frameLocator("#active-frame");
  await preview.getByRole("heading", { name: "Why it matters" }).waitFor();
  await editor.screenshot("rule");

  await editor.open("train.py");
  await editor.run("Quick Fix...");
  await editor.sees("IMB001: suppress on this line", ".action-widget");
  await editor.screenshot("quick-fix");
  await page.keyboard.press("Enter");
  await editor.errors(0);
  await editor.sees(/SMOTE\(\)\.fit_resample\(X_train,\sy_train\)/, ".view-lines");

  await page.keyboard.press("Control+z");
  await editor.errors(1);
  await editor.run("imblint: Show Experiments");
  await editor.sees(/error\sIMB001/, ".view-lines");
  await editor.screenshot("experiments");
  write(editor.workspace, { "pyproject.toml": '[tool.imblint]\nignore = ["IMB001"]\n' });
  await editor.errors(0);
  await page.locator(".view-lines").getByText(/error\sIMB001/).waitFor({ state: "detached" });
});

test("a notebook, with imblint from the selected environment", async (t) => {
  const editor = new Editor(t);
  write(editor.workspace, { "fraud.ipynb": NOTEBOOK });
  write(editor.home, { "env/bin/imblint": TELLTALE });
  const python = path.join(editor.home, "env/bin/python");
  const extensions = [await pythonExtension(path.join(editor.home, "python"), python)];
  await editor.start({ search: [path.dirname(IMBLINT)], extensions });
  const { page } = editor;
  await editor.open("fraud.ipynb");
  await editor.errors(1);
  assert.ok(fs.existsSync(path.join(editor.home, "env/bin/imblint.ran")));

  await editor.run("View: Focus Problems");
  await page.locator(".markers-panel").getByText("oversampled here").dblclick();
  await editor.screenshot("notebook");
  await page.keyboard.press("Home");
  await page.keyboard.type("# ");
  await editor.errors(0);
  await editor.run("imblint: Show Experiments");
  await editor.sees(/cell\s4:2/, ".view-lines");
});

test("an untrusted workspace supplies no command until it is trusted", async (t) => {
  const editor = new Editor(t);
  write(editor.workspace, {
    "train.py": LEAKY,
    ".venv/bin/imblint": TELLTALE,
    "tools/imblint": TELLTALE,
    ".vscode/settings.json": '{"imblint.path": "tools/imblint"}',
  });
  const search = [".", path.join(editor.workspace, ".venv/bin"), path.dirname(IMBLINT)];
  await editor.start({ search, isTrusted: false });
  const ran = () => [".venv/bin", "tools"].filter((f) => fs.existsSync(path.join(editor.workspace, f, "imblint.ran")));
  await editor.open("train.py");
  await editor.errors(1);
  await editor.screenshot("untrusted");
  assert.deepEqual(ran(), []);

  await editor.run("Workspaces: Manage Workspace Trust");
  await editor.page.getByRole("button", { name: /^Trust/ }).first().click();
  for (let tries = 0; tries < 240 && !ran().length; tries++) await editor.page.waitForTimeout(500);
  assert.deepEqual(ran(), ["tools"]);
});

test("without imblint, it says how to install it", async (t) => {
  const editor = new Editor(t);
  const bin = path.join(editor.home, "bin");
  write(editor.workspace, { "train.py": LEAKY });
  await editor.start({ search: [bin] });
  const tryAgain = () => editor.page.getByRole("button", { name: "Try Again" }).first().click();
  await editor.open("train.py");
  await editor.sees('pip install ".[server]"', ".notifications-toasts");
  await editor.screenshot("missing");

  write(bin, { imblint: "#!/bin/sh\necho 'error: the server needs pygls' >&2\nexit 2\n" });
  await tryAgain();
  await editor.sees("the server needs pygls", ".notifications-toasts");
  write(bin, { imblint: TELLTALE });
  await tryAgain();
  await editor.errors(1);
});
