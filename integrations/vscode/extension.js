// Starts `spvguard server`, which does all the work.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

// By name, so that it does not matter which extension has claimed the language.
const FILES = [
  "**/*.{vert,tesc,tese,geom,frag,comp,task,mesh,rgen,rint,rahit,rchit,rmiss,rcall}",
  "**/*.{glsl,glslh,glsli,glslinc,hlsl,hlsli,fx,fxh,slang,slangh,spvasm}",
  "**/*.{vs,fs,gs,ps,vsh,fsh,gsh,csh,h,inc}",
  "**/{spvguard.toml,spvguard-sources.toml,pyproject.toml}",
];

let client;

async function deactivate() {
  if (client?.isRunning()) await client.stop();
}

async function start() {
  await deactivate();
  const settings = vscode.workspace.getConfiguration("spvguard");
  const server = { command: settings.get("path"), args: ["server", ...settings.get("args")] };
  const documentSelector = FILES.map((pattern) => ({ scheme: "file", pattern }));
  client = new LanguageClient("spvguard", "spvguard", server, { documentSelector });
  await client.start().catch(() =>
    vscode.window.showErrorMessage(
      `${server.command} did not start. Install spvguard with its "server" extra, or set spvguard.path.`,
    ),
  );
}

function activate(context) {
  context.subscriptions.push(
    vscode.commands.registerCommand("spvguard.restart", start),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("spvguard")) start();
    }),
  );
  start();
}

module.exports = { activate, deactivate };
