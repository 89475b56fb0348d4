// The site's models. Building the site declares SITE above this line.

/** @import { Encoding } from "../encoding/observation.js" */
/** @import { Rules } from "../game/rules.js" */
/** @import { Program } from "./compiled-network.js" */

/**
 * This is a model as `prepare_model` in nocross/web/site.py describes it.
 * @typedef {object} Model
 * @property {string} id a hash, which changes with the name or the weights
 * @property {string} name what the site's maker calls it
 * @property {string} file the program's weights, or else an ONNX graph
 * @property {Rules} rules those that it was trained under
 * @property {Encoding} encoding the name and version of its observation
 * @property {boolean} valueIsResult whether its values estimate who will win
 * @property {number} fixedBatch how many positions the graph takes at a time, or 0 for any number
 * @property {Program | null} program the steps by which the client runs it itself, on any board
 */

/** @type {{version: string, models: Model[], hasOwnModels: boolean}} */
// @ts-expect-error: declared by the build
const site = SITE;

export const MODELS = site.models;
/** This is true if the site's maker chose the models, which then play under their own names. */
export const HAS_OWN_MODELS = site.hasOwnModels;
/** This hash changes with any file of the site. */
export const SITE_VERSION = site.version;

/**
 * Return whether a model can play on the board of these rules.
 * @param {Model} model
 * @param {Rules} rules
 */
export const playsBoard = (model, rules) => model.program !== null || model.rules.n === rules.n;
