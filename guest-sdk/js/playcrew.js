// Write Playcrew bots in JavaScript. The modules are the interfaces of wit/policy.wit.

/// <reference path="types/bot.d.ts" />
import * as run from "playcrew:guest/run@0.1.0";
import * as senses from "playcrew:guest/senses@0.1.0";

import { toPlain } from "./values.js";

export * as input from "playcrew:guest/input@0.1.0";
export * as links from "playcrew:guest/links@0.1.0";
export * as lookAhead from "playcrew:guest/look-ahead@0.1.0";
export * as navigator from "playcrew:guest/navigator@0.1.0";
export * as routes from "playcrew:guest/routes@0.1.0";
export * as steering from "playcrew:guest/steering@0.1.0";
export { run, senses, toPlain };

/** @typedef {{reactionTime: number, skill: number, curiosity: number, patience: number}} Persona */

/** A bot. Each run gets a fresh one. */
export class Policy {
  /** What `playcrew component list` says of it. */
  static summary = "";
  /**
   * The keys of the playtest's `options`, each with its default.
   * @type {Record<string, unknown>}
   */
  static options = {};

  /**
   * @param {Persona} persona
   * @param {Record<string, any>} options
   */
  constructor(persona, options) {
    this.persona = persona;
    this.options = options;
  }

  /**
   * Called before each tick.
   * @param {number} _time The seconds since the run began.
   * @returns {void}
   */
  decide(_time) {
    throw new Error("a bot needs a `decide` method");
  }

  /** Called once after the last tick, however the run ended. */
  finish() {}
}

/**
 * @param {number} entity
 * @returns {Record<string, any>}
 */
export function varsOf(entity) {
  return toPlain(senses.vars(entity)) ?? {};
}

/**
 * Findings with the same summary are one finding.
 * @param {string} category
 * @param {run.Severity} severity
 * @param {string} summary
 * @param {run.Vec3} [position]
 */
export function fileFinding(category, severity, summary, position) {
  run.fileFinding({ category, severity, summary, details: "", fingerprint: summary, position });
}
