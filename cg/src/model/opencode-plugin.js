// The plugin that one review by OpenCode runs under. Its options are the system prompt and our tools' prefix.

import { setTimeout } from "node:timers/promises";

/** @import { Plugin } from "@opencode/plugin" */

const LONGEST_WAIT_MS = 10_000;

export default {
  id: "correctionguy-review",
  /** @param {Plugin.Context} ctx */
  async setup(ctx) {
    const { system, prefix } = /** @type {{ system: string, prefix: string | null }} */ (ctx.options);
    // OpenCode does not wait for its MCP servers, so the first request would lack their tools.
    await ctx.session.hook("prompt", async () => {
      const end = Date.now() + LONGEST_WAIT_MS;
      const lacksOurs = async () => prefix !== null && !(await ctx.tool.list()).some((tool) => tool.id.startsWith(prefix));
      const poll = /** @returns {Promise<void>} */ async () => {
        if (Date.now() < end && (await lacksOurs())) await setTimeout(20).then(poll);
      };
      await poll();
    });
    // It adds the user's own AGENTS.md, and offers `skill` though that is denied.
    await ctx.session.hook("context", async (request) => {
      request.system = request.system.slice(0, 1).map((part) => ({ ...part, text: system }));
      delete request.tools.skill;
    });
  },
};
