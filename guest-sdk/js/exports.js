// The component's exports, which run the user's class.

import * as log from "playcrew:guest/log@0.1.0";
import * as random from "playcrew:guest/random@0.1.0";

import { toAtoms, toPlain } from "./values.js";

/** @import { Persona, Policy } from "./playcrew.js" */
/** @import { Atom } from "./values.js" */

const TICKS_PER_SECOND = 60;

/**
 * @template T
 * @param {() => T} work
 * @returns {T}
 */
function reportingErrors(work) {
  try {
    return work();
  } catch (error) {
    /** @type {string[]} */
    const origins = Reflect.get(globalThis, "playcrewOrigins");
    const frames = [...(/** @type {Error} */ (error)?.stack?.matchAll(/entry\.js:(\d+)/g) ?? [])];
    const place = frames.map((it) => origins[Number(it[1]) - 1]).find(Boolean);
    log.panicked(`${error}${place ? ` (${place})` : ""}`);
    throw error;
  }
}

/** The sandbox has no console or entropy of its own. */
function enterSandbox() {
  Math.random = () => random.next() / 2 ** 32;
  const text = (/** @type {unknown} */ it) => (it instanceof Object ? JSON.stringify(it) : `${it}`);
  console.log = console.warn = console.error = (...parts) => log.write(parts.map(text).join(" "));
}

/** @param {typeof Policy} Bot */
export function exportsOf(Bot) {
  /** @type {Policy} */
  let bot;
  return {
    describe: () => ({
      name: "",
      summary: Bot.summary,
      options: Object.entries(Bot.options).map(([name, it]) => ({
        name,
        summary: "",
        default: toAtoms(it),
      })),
    }),
    start(/** @type {Persona} */ persona, /** @type {Atom[]} */ options) {
      enterSandbox();
      bot = reportingErrors(() => new Bot(persona, toPlain(options)));
    },
    decide(/** @type {number} */ tick) {
      reportingErrors(() => bot.decide(tick / TICKS_PER_SECOND));
    },
    finish() {
      reportingErrors(() => bot.finish());
    },
    // The host reuses only its built-in bots, so it calls neither of these.
    save: () => new Uint8Array(),
    restore() {},
  };
}
