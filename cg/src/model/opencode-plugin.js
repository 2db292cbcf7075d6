// The plugin that one review by OpenCode runs under. Its options are the system prompt and our tools' prefix.

import { setTimeout } from "node:timers/promises";

/** @import { Plugin } from "@opencode/plugin" */

const LONGEST_WAIT_MS = 10_000;

/**
 * Waits until a tool with this prefix is listed, or until the time `end`.
 * @param {Plugin.Context} ctx
 * @param {string} prefix
 * @param {number} end
 * @returns {Promise<void>}
 */
async function awaitTools(ctx, prefix, end) {
  if (Date.now() >= end || (await ctx.tool.list()).some((tool) => tool.id.startsWith(prefix))) return;
  await setTimeout(20);
  await awaitTools(ctx, prefix, end);
}

export default {
  id: "correctionguy-review",
  /** @param {Plugin.Context} ctx */
  async setup(ctx) {
    const { system, prefix } = /** @type {{ system: string, prefix: string | null }} */ (ctx.options);
    // OpenCode does not wait for its MCP servers, so the first request would lack their tools.
    await ctx.session.hook("prompt", async () => {
      if (prefix !== null) await awaitTools(ctx, prefix, Date.now() + LONGEST_WAIT_MS);
    });
    // It adds the user's own AGENTS.md, and offers `skill` though that is denied.
    await ctx.session.hook("context", async (request) => {
      request.system = request.system.slice(0, 1).map((part) => ({ ...part, text: system }));
      delete request.tools.skill;
    });
  },
};
