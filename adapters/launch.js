// What our modules for Pi and OpenCode share: one call of `cg hook` through the launcher.

import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** @typedef {{ context?: string, block?: string, notice?: string, status?: string, pending?: boolean }} Reply */
/** @typedef {Record<string, { timeout: number, label: string | null }>} Hooks */

/**
 * @param {string} host
 * @returns {Hooks}
 */
export function hooksOf(host) {
  return JSON.parse(readFileSync(new URL(`${host}/hooks.json`, import.meta.url), "utf8"));
}

/**
 * @param {string} host
 * @param {string} event
 * @param {object} payload
 * @param {{ seconds: number, signal?: AbortSignal }} limits
 * @returns {Promise<Reply>}
 */
export async function launch(host, event, payload, { seconds, signal }) {
  const input = JSON.stringify(payload);
  const [shell, ...args] = launcher();
  const child = spawn(shell, [...args, host, event], { stdio: ["pipe", "pipe", "ignore"], windowsHide: true, signal });
  /** @type {NodeJS.Timeout | undefined} */
  let timer;
  try {
    /** @type {string} */
    const output = await new Promise((resolve, reject) => {
      let text = "";
      // Neither host sets a limit on a handler.
      timer = setTimeout(() => reject(new Error(`cg gave no answer in ${seconds} s`)), seconds * 1000);
      child.on("error", (error) => (signal?.aborted ? resolve("") : reject(error)));
      child.on("close", (code) => (code === 0 ? resolve(text) : reject(new Error(`${args.at(-1)} ended with ${code}`))));
      child.stdout.setEncoding("utf8").on("data", (chunk) => (text += chunk));
      // The launcher may leave without reading.
      child.stdin.on("error", () => {}).end(input);
    });
    return output.trim() ? (JSON.parse(output) ?? {}) : {};
  } finally {
    clearTimeout(timer);
    // An open pipe or a live child would keep a one-shot run from ending.
    child.kill("SIGKILL");
    child.stdin?.destroy();
    child.stdout?.destroy();
  }
}

/**
 * Git for Windows leaves its shell off the PATH, and that starts sooner than PowerShell.
 * @returns {string[]}
 */
function launcher() {
  if (process.platform !== "win32") return ["sh", beside("launcher.sh")];
  const gitShell = `${process.env.ProgramFiles}\\Git\\bin\\sh.exe`;
  if (existsSync(gitShell)) return [gitShell, beside("launcher.sh")];
  const powerShell = `${process.env.SystemRoot}\\System32\\WindowsPowerShell\\v1.0\\powershell.exe`;
  return [powerShell, "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File", beside("launcher.ps1")];
}

/** @param {string} name */
export function beside(name) {
  return fileURLToPath(new URL(name, import.meta.url));
}
