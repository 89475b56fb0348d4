// The site's models. Building the site declares SITE above.

/** @import { Encoding } from "../encoding/observation.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Program } from "./compiled-network.js" */

/**
 * `id` changes with the name or the weights, and `rules` are those that it was trained under. Only
 * where `valueIsResult` do the values estimate who will win. With a `program` the client runs it
 * itself, on any board; without, `file` is an ONNX graph. That takes exactly `fixedBatch` positions
 * at a time, or any number if it is 0.
 * @typedef {{id: string, name: string, file: string, rules: Rules, encoding: Encoding, valueIsResult: boolean, fixedBatch: number, program: Program | null}} Model
 */

/** @type {{version: string, models: Model[], hasOwnModels: boolean}} */
// @ts-expect-error: declared by the build
const site = SITE;

export const MODELS = site.models;
/** Whether the site's maker chose the models, which then play under their own names. */
export const HAS_OWN_MODELS = site.hasOwnModels;
/** It changes with any file of the site. */
export const SITE_VERSION = site.version;

/** @param {Model} model @param {Rules} rules */
export const playsBoard = (model, rules) => model.program !== null || model.rules.n === rules.n;
