// Carries Pi's events to `cg hook pi <event>` and its replies back. Every decision is made by cg.

import { hooksOf, launch } from "../launch.js";

/** @import { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent" */
/** @import { Reply } from "../launch.js" */

const HOOKS = hooksOf("pi");

/** @param {ExtensionAPI} pi */
export default function correctionGuy(pi) {
  let prelude = "";
  /** Context for a prompt, until Pi offers a place for it. @type {string[]} */
  const held = [];
  let toldOfFault = false;
  /** Ends the waits for a verdict, since a call of Pi after its session has ended would crash it. */
  const session = new AbortController();
  let status = "";

  /**
   * Never rejects: a fault is told once and counts as an empty reply.
   * @param {string} event
   * @param {object} fields
   * @param {ExtensionContext} ctx
   * @returns {Promise<Reply>}
   */
  async function hook(event, fields, ctx) {
    try {
      const { sessionManager } = ctx;
      const common = {
        session_id: sessionManager.getSessionId(),
        cwd: ctx.cwd,
        transcript_path: sessionManager.getSessionFile() ?? null,
        leaf_id: sessionManager.getLeafId(),
        // Any other mode may exit as soon as the agent has stopped. Whoever drives `rpc` is shown our notices.
        attended: ctx.mode === "rpc" ? null : ctx.mode === "tui",
      };
      const { timeout, label } = HOOKS[event];
      if (label) show(ctx, label);
      const limits = { seconds: timeout, signal: event === "wake" ? session.signal : ctx.signal };
      const reply = await launch("pi", event, { ...common, ...fields }, limits).finally(() => label && show(ctx, status));
      if (reply.status !== undefined) show(ctx, (status = reply.status));
      if (reply.notice) tell(ctx, reply.notice);
      return reply;
    } catch (error) {
      if (!toldOfFault) tell(ctx, `Correction Guy did not check ${event}: ${String(error)}`);
      toldOfFault = true;
      return {};
    }
  }

  /**
   * Waits beside the free prompt for the verdict on a stop, and starts the agent again for a block.
   * @param {ExtensionContext} ctx
   */
  async function awaitVerdict(ctx) {
    const { block } = await hook("wake", {}, ctx);
    if (block && !session.signal.aborted) pi.sendMessage(note(block, true), { triggerTurn: true, deliverAs: "steer" });
  }

  pi.on("session_shutdown", async (_event, ctx) => {
    session.abort();
    if (ctx.mode === "tui") await hook("session_shutdown", {}, ctx);
  });

  pi.on("session_start", async ({ reason }, ctx) => {
    prelude = (await hook("session_start", { reason }, ctx)).context ?? "";
  });

  pi.on("session_compact", async (_event, ctx) => {
    prelude = (await hook("session_compact", {}, ctx)).context ?? prelude;
  });

  pi.on("input", async ({ text, source }, ctx) => {
    const { context } = await hook("input", { text, source }, ctx);
    if (context) held.push(context);
  });

  pi.on("before_agent_start", (event) => {
    // Pi drops a section that a run does not set again.
    if (prelude) event.systemPromptOptions.sections.correction_guy = prelude;
    return held.length > 0 ? { message: note(held.splice(0).join("\n\n"), false) } : undefined;
  });

  pi.on("tool_call", async ({ toolName, toolCallId, input }, ctx) => {
    const { block, context } = await hook("tool_call", { tool_name: toolName, tool_use_id: toolCallId, tool_input: input }, ctx);
    if (context) held.push(context);
    return block ? { block: true, reason: block } : undefined;
  });

  pi.on("turn_end", async ({ message, toolResults, entries }, ctx) => {
    const { context } = toolResults.length > 0 ? await hook("turn_end", { message, toolResults }, ctx) : {};
    // A prompt typed mid-run has no before_agent_start.
    const text = [...held.splice(0), context].filter(Boolean).join("\n\n");
    return text ? { entries: [...entries, { type: "custom_message", ...note(text, false) }] } : undefined;
  });

  pi.on("agent_before_settle", async ({ outcome, entries }, ctx) => {
    const { block, pending } = await hook("agent_before_settle", { outcome, last_assistant_message: lastAnswer(ctx) }, ctx);
    if (pending) awaitVerdict(ctx).catch(() => {});
    if (!block) return undefined;
    return { entries: [...entries, { type: "custom_message", ...note(block, true) }], continue: true };
  });
}

/**
 * @param {string} content
 * @param {boolean} display
 */
function note(content, display) {
  return { customType: "correctionguy", content, display };
}

/** @param {ExtensionContext} ctx */
function lastAnswer(ctx) {
  for (const entry of ctx.sessionManager.getBranch().toReversed()) {
    if (entry.type === "message" && entry.message.role === "assistant") {
      return entry.message.content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
    }
  }
  return "";
}

/**
 * @param {ExtensionContext} ctx
 * @param {string} status
 */
function show(ctx, status) {
  try {
    if (ctx.hasUI) ctx.ui.setStatus("correctionguy", status || undefined);
  } catch {
    // The context throws once its session has ended.
  }
}

/**
 * @param {ExtensionContext} ctx
 * @param {string} text
 */
function tell(ctx, text) {
  try {
    if (ctx.hasUI) ctx.ui.notify(text, text.includes("✓") ? "info" : "warning");
    else process.stderr.write(`${text}\n`);
  } catch {
    // The context throws once its session has ended, and then nobody is left to tell.
  }
}
