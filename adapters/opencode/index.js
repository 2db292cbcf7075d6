// Carries OpenCode's events to `cg hook opencode <event>` and its replies back. Every decision is made by cg.

import { readFileSync } from "node:fs";
import { beside, hooksOf, launch } from "../launch.js";
import { BEAT, CHANNEL } from "./channel.js";

/** @import { Plugin } from "@opencode/plugin" */
/** @import { Attendance } from "./channel.js" */
/** @import { Reply } from "../launch.js" */
/** @typedef {Plugin.Context} Context */
/** @typedef {Awaited<ReturnType<Context["session"]["context"]>>[number]} Message */
/** @typedef {Parameters<Parameters<Context["command"]["transform"]>[0]>[0]} Commands */
/** @typedef {Parameters<Commands["add"]>[0]} Command */
/** @typedef {{ id: string, state: object }} EndedCall */

const HOOKS = hooksOf("opencode");
const SKILLS = ["correctionguy", "actually"].map(readSkill);
const NEEDS_2 = "Correction Guy needs OpenCode 2 (npm: @opencode/cli). Nothing is reviewed under version 1.";
/** Stands in for a notice where the model reads it, since a provider may refuse an empty message. */
const ASIDE = "[Correction Guy] The user was shown a notice. It asks nothing of you.";
/** After so many, the terminal interface counts as closed. */
const MISSED_BEATS = 5;
let hasAskedFor2 = false;

/** A session, or a subagent's. One `setup` serves many. */
class Session {
  prelude = "";
  /** Until the turn is over, since a message at the stop would start another. @type {string[]} */
  notices = [];
  /** The messages and their parts that cg has had. @type {Set<string>} */
  sent = new Set();
  /** The prompts since the last compaction. @type {string[]} */
  prompts = [];
  hasFaulted = false;
  /** When a terminal interface last said that a person has it open. */
  attendedAt = 0;
  status = "";
  isRunning = false;
  /** Ends the waits for a verdict. */
  waits = new AbortController();
  /** Whether a review has gone on after a stop, and cg has not heard of an end since. */
  mayHaveNews = false;

  /**
   * @param {Context} ctx
   * @param {string} id
   * @param {Session | undefined} top The session of the user, if this is a subagent's.
   */
  constructor(ctx, id, top) {
    this.ctx = ctx;
    this.id = id;
    /** @type {Session} */
    this.top = top ?? this;
    this.isSubagent = top !== undefined;
  }

  /**
   * Never rejects: a fault is told once and counts as an empty reply.
   * @param {string} event
   * @param {object} [fields]
   * @returns {Promise<Reply>}
   */
  async ask(event, fields) {
    const agent_id = this.isSubagent ? this.id : null;
    const common = { session_id: this.top.id, agent_id, cwd: this.ctx.location.directory, attended: this.top.isAttended() || null };
    try {
      const limits = { seconds: HOOKS[event].timeout, signal: event === "wake" ? this.waits.signal : undefined };
      const reply = await launch("opencode", event, { ...common, ...fields }, limits);
      // With nobody there cg gives no status, and the last one is out of date.
      if (!this.isSubagent && event !== "execute.before") this.status = reply.status ?? "";
      if (reply.notice) this.top.notices.push(reply.notice);
      return reply;
    } catch (error) {
      this.fault(event, error);
      return {};
    }
  }

  isAttended() {
    return Date.now() - this.attendedAt < MISSED_BEATS * BEAT;
  }

  /**
   * @param {string} event
   * @param {unknown} error
   */
  fault(event, error) {
    if (!this.top.hasFaulted) this.top.notices.push(`Correction Guy did not check ${event}: ${String(error)}`);
    this.top.hasFaulted = true;
  }

  /**
   * What cg has not had yet. It hears of a prompt when that is typed, so only a history has them.
   * @param {{ isHistory?: boolean, ended?: EndedCall }} [options] `ended` is not in the host's own record yet.
   */
  async news({ isHistory = false, ended } = {}) {
    /** @param {string} key */
    const isNew = (key) => !this.sent.has(key) && this.sent.add(key);
    const { revert } = await this.ctx.session.get({ sessionID: this.id });
    const all = await this.ctx.session.context({ sessionID: this.id });
    // What the user has undone stays in the record until the next prompt is in.
    const undone = all.findIndex((message) => message.id === revert?.messageID);
    const messages = undone < 0 ? all : all.slice(0, undone);
    const undo = this.undoneSince(messages);
    const news = messages.flatMap(/** @returns {object[]} */ (message) => {
      if (message.type === "user" && !isHistory) return [];
      if (message.type !== "assistant") return isUnderWay(message) || !isNew(message.id) ? [] : [message];
      const content = message.content.flatMap(/** @returns {object[]} */ (part, place) => {
        const hasJustEnded = part.type === "tool" && part.id === ended?.id && isUnderWay(part.state);
        const isWhole = part.type === "tool" ? !isUnderWay(part.state) : part.type === "text" && part.text !== "";
        if (!(hasJustEnded || isWhole) || !isNew(`${message.id} ${place}`)) return [];
        return [hasJustEnded ? { ...part, state: ended?.state, time: { ...part.time, completed: Date.now() } } : part];
      });
      return content.length > 0 ? [{ ...message, content }] : [];
    });
    const replies = messages.flatMap((message) => (message.type === "assistant" && message.tokens && isNew(`${message.id} tokens`) ? [message.tokens] : []));
    const used = replies.reduce((sum, { input, output, reasoning, cache }) => sum + input + output + reasoning + cache.read + cache.write, 0);
    return [...undo, ...news, ...(used > 0 ? [{ type: "usage", used }] : [])];
  }

  /** @param {Message[]} messages All that stand. A new compaction also takes prompts away. */
  undoneSince(messages) {
    const standing = messages.filter((message) => message.type === "user").map((message) => message.id);
    const prompts = this.prompts.filter((id) => !standing.includes(id)).length;
    this.prompts = standing;
    const wasCompacted = messages.some((message) => message.type === "compaction" && !this.sent.has(message.id));
    return prompts > 0 && !wasCompacted ? [{ type: "undo", prompts }] : [];
  }

  /** @param {string} [text] For the model. The user sees the notices alone. */
  async say(text) {
    const description = this.takeNotices();
    if (text || description) await this.ctx.session.synthetic({ sessionID: this.id, text: text ?? ASIDE, description, resume: false });
  }

  takeNotices() {
    return this.notices.splice(0).join("\n") || undefined;
  }

  /** @param {ReadonlyArray<{ sessionID: string }>} background */
  async stop(background) {
    const background_tasks = background.filter((job) => job.sessionID === this.id).map(() => ({ status: "running" }));
    const fields = { messages: await this.news(), background_tasks };
    const { block, pending } = await this.ask(this.isSubagent ? "subagent.idle" : "idle", fields);
    if (block) await this.sendBack(block);
    if (pending) this.awaitVerdict().catch((error) => this.fault("wake", error));
  }

  /** @param {string} text */
  async sendBack(text) {
    await this.ctx.session.synthetic({ sessionID: this.id, text, description: this.takeNotices(), metadata: { correctionguy: true } });
  }

  /** Waits beside the free prompt for the verdict on a stop, and starts the agent again for a block. */
  async awaitVerdict() {
    this.mayHaveNews = true;
    const { block } = await this.ask("wake");
    if (block) await this.sendBack(block);
    else if (!this.isRunning) await this.say();
  }

  /** The server outlives the terminal interface, and must not start an agent that nobody watches. */
  async leave() {
    if (!this.mayHaveNews) return;
    this.mayHaveNews = false;
    this.waits.abort();
    this.waits = new AbortController();
    await this.ask("end");
  }
}

/** @param {object} item */
function isUnderWay(item) {
  return "status" in item && (item.status === "running" || item.status === "streaming");
}

class Sessions {
  /** @type {Map<string, Promise<Session>>} */
  known = new Map();
  /** When each was last attended. The first sign comes before a session has started here. @type {Map<string, number>} */
  attended = new Map();

  /** @param {Context} ctx */
  constructor(ctx) {
    this.ctx = ctx;
  }

  /**
   * The host has no event for a start, so a session starts when it is first heard of.
   * @param {string} id
   * @returns {Promise<Session>}
   */
  get(id) {
    const session = this.known.get(id) ?? this.start(id);
    this.known.set(id, session);
    session.catch(() => this.known.delete(id));
    return session;
  }

  /** @param {string} id */
  async start(id) {
    const { parentID } = await this.ctx.session.get({ sessionID: id });
    const session = new Session(this.ctx, id, parentID ? (await this.get(parentID)).top : undefined);
    session.attendedAt = this.attended.get(id) ?? 0;
    const messages = await session.news({ isHistory: true });
    session.prelude = (await session.ask(session.isSubagent ? "subagent.start" : "start", { messages })).context ?? "";
    return session;
  }

  /**
   * Notes that a person has this session open or has closed it, and gives the line to show.
   * @param {Attendance} attendance
   */
  async attend({ sessionID, isLeaving }) {
    const time = isLeaving ? 0 : Date.now();
    this.attended.set(sessionID, time);
    const session = await this.known.get(sessionID);
    if (session) session.attendedAt = time;
    if (isLeaving) await session?.leave();
    return { status: session?.status ?? "" };
  }

  /** @param {(session: Session) => boolean} isLeft */
  async leave(isLeft) {
    const sessions = await Promise.all(this.known.values()).catch(() => []);
    await Promise.all(sessions.filter(isLeft).map((session) => session.leave()));
  }

  /**
   * Never rejects. A throw would lose the user's prompt, or refuse a call.
   * @template T
   * @param {string} event
   * @param {string} id
   * @param {(session: Session) => Promise<T> | T} work
   * @returns {Promise<T | void>}
   */
  async safely(event, id, work) {
    const session = await this.get(id).catch(() => undefined);
    try {
      return session && (await work(session));
    } catch (error) {
      return session?.fault(event, error);
    }
  }
}

/** @param {Context} ctx */
async function setup(ctx) {
  const sessions = new Sessions(ctx);
  await ctx.skill.transform((skills) => SKILLS.forEach((skill) => skills.add(/** @type {never} */ (skill))));
  // A skill is not in the menu of `/`, and its name typed there does not bring its text.
  await ctx.command.transform((commands) => SKILLS.forEach((skill) => commands.add(commandOf(ctx, skill))));
  await ctx.session.hook("context", (e) =>
    sessions.safely("context", e.sessionID, ({ prelude }) => {
      if (prelude) e.system.push({ type: "text", text: prelude });
    }),
  );
  await ctx.session.hook("prompt", (e) =>
    sessions.safely("prompt", e.sessionID, async (session) => {
      // A subagent's task is its parent's words, not the user's.
      if (session.isSubagent) return;
      const { context } = await session.ask("prompt", { prompt: e.prompt.text, messages: await session.news() });
      await session.say(context);
    }),
  );
  await ctx.tool.hook("execute.before", async (e) => {
    const call = { tool_name: e.tool, tool_input: e.input, tool_use_id: e.id };
    const reply = await sessions.safely("execute.before", e.sessionID, (session) => session.ask("execute.before", call));
    if (reply?.block) throw new Error(reply.block);
  });
  await ctx.tool.hook("execute.after", (e) =>
    sessions.safely("execute.after", e.sessionID, async (session) => {
      // An error has no room for context, so the next event tells of it.
      if (e.status !== "completed") return;
      const content = typeof e.result.content === "string" ? [textPart(e.result.content)] : (e.result.content ?? []);
      const state = { status: e.status, input: e.input, content, metadata: e.result.metadata };
      const { context } = await session.ask("execute.after", { messages: await session.news({ ended: { id: e.id, state } }) });
      if (context) e.result = { ...e.result, content: [...content, textPart(context)] };
    }),
  );
  await ctx.session.hook("experimental.idle", (e) => sessions.safely("idle", e.sessionID, (session) => session.stop(e.background)));

  const listening = new AbortController();
  listen(sessions, listening.signal).catch(() => {});
  await ctx.rpc.register(CHANNEL, { attend: (input) => sessions.attend(/** @type {Attendance} */ (input)) });
  const timer = setInterval(() => sessions.leave((session) => !session.isAttended()), BEAT).unref();
  return () => {
    listening.abort();
    clearInterval(timer);
    return sessions.leave(() => true);
  };
}

/**
 * @param {Sessions} sessions
 * @param {AbortSignal} signal
 */
async function listen(sessions, signal) {
  for await (const event of sessions.ctx.event.subscribe({ signal })) {
    const id = "sessionID" in event.data ? String(event.data.sessionID) : "";
    if (!sessions.known.has(id)) continue;
    if (event.type.startsWith("session.execution.")) {
      await sessions.safely("a notice", id, async (session) => {
        session.isRunning = event.type === "session.execution.started";
        if (event.type === "session.execution.succeeded") await session.say();
      });
    } else if (event.type === "session.compaction.ended") {
      await sessions.safely("compaction", id, async (session) => session.isSubagent || (await session.ask("compaction")));
    } else if (event.type === "session.deleted") {
      await sessions.leave((session) => session.id === id);
      sessions.known.delete(id);
    }
  }
}

/** @param {string} text */
function textPart(text) {
  return { type: /** @type {const} */ ("text"), text };
}

/** @param {string} name */
function readSkill(name) {
  const path = beside(`../skills/${name}/SKILL.md`);
  const [, head, content] = readFileSync(path, "utf8").split(/^---\r?\n/m);
  return { id: name, name, description: /^description: (.*)/m.exec(head)?.[1], path, content };
}

/**
 * @param {Context} ctx
 * @param {ReturnType<typeof readSkill>} skill
 * @returns {Command}
 */
function commandOf(ctx, { id, name, description }) {
  return {
    name,
    description,
    async execute({ sessionID, prompt, delivery }) {
      await ctx.session.prompt({ sessionID, text: `/${name} ${prompt.text}`.trim(), skills: [{ id }], delivery });
    },
  };
}

/**
 * Version 1 calls this in place of `setup`.
 * @param {{ client: { tui: { showToast: (toast: object) => Promise<unknown> } } }} input
 */
async function server({ client }) {
  return {
    "chat.message": async () => {
      if (hasAskedFor2) return;
      hasAskedFor2 = true;
      // A one-shot run shows no toast.
      if (process.argv.includes("run")) process.stderr.write(`${NEEDS_2}\n`);
      else client.tui.showToast({ body: { message: NEEDS_2, variant: "warning" } }).catch(() => {});
    },
  };
}

export default { id: "correctionguy", setup, server };
