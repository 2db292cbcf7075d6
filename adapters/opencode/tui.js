// Runs in OpenCode's terminal interface alone. That is how the server knows a person from `opencode run`, and it is
// the only place that can draw a status.

// @ts-expect-error OpenCode provides this module when it loads ours.
import { jsx } from "@opentui/solid/jsx-runtime";
import { BEAT, CHANNEL } from "./channel.js";

/** @import { Plugin } from "@opencode/plugin/tui" */

/** @param {Plugin.Context} ctx */
function setup(ctx) {
  const [statuses, change] = ctx.storage.memory("statuses", { initial: /** @type {Record<string, string>} */ ({}) });

  /**
   * @param {string} sessionID
   * @param {boolean} isLeaving
   */
  async function attend(sessionID, isLeaving) {
    const location = ctx.data.session.get(sessionID)?.location;
    // A status that can no longer be renewed must not stay on the screen.
    const answer = await ctx.client.rpc(CHANNEL).attend({ sessionID, isLeaving }, { location }).catch(() => ({}));
    const { status = "" } = /** @type {{ status?: string }} */ (answer);
    change((all) => void (all[sessionID] = status));
  }

  /** The session on the screen, and those in other tabs. */
  function open() {
    const route = ctx.ui.router.current();
    const shown = route.type === "session" ? [ctx.data.session.root(route.sessionID)] : [];
    return new Set([...shown, ...ctx.ui.tabs.list().map((tab) => tab.sessionID)]);
  }

  const tell = (/** @type {boolean} */ isLeaving) => Promise.allSettled([...open()].map((id) => attend(id, isLeaving)));
  const beat = () => void tell(false);
  const timer = setInterval(beat, BEAT);
  // A short turn may be over before the next beat.
  const ends = [ctx.data.on("session.execution.started", beat), ctx.data.on("session.execution.succeeded", beat)];
  const render = (/** @type {{ sessionID: string }} */ input) =>
    jsx("text", {
      get visible() {
        return Boolean(statuses[input.sessionID]);
      },
      get fg() {
        return ctx.theme.text.muted;
      },
      get children() {
        return statuses[input.sessionID] ?? "";
      },
    });
  ends.push(ctx.ui.slot({ append: "session.composer.top", render }));
  return async () => {
    clearInterval(timer);
    ends.forEach((end) => end());
    await tell(true);
  };
}

export default { id: "correctionguy", setup };
