// How our part in OpenCode's terminal interface talks to our part in its server.

/** @typedef {{ sessionID: string, isLeaving: boolean }} Attendance */

const OBJECT = /** @type {const} */ ({ type: "object" });

/** `attend` takes an `Attendance`, which says that a person has that session open, and gives `{ status }`. */
export const CHANNEL = { id: "correctionguy", methods: { attend: { input: OBJECT, output: OBJECT } }, events: {} };

/** How often the terminal interface calls it, in milliseconds. */
export const BEAT = 1000;
