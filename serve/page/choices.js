// The menus of models and languages. They offer only the pairs that the chosen model has.

import { byId } from "./dom.js";

/** @import { Listening, Model, Pair } from "./api.js" */

const modelMenu = byId("model", HTMLSelectElement);
const fromMenu = byId("from", HTMLSelectElement);
const toMenu = byId("to", HTMLSelectElement);
const spokenMenu = byId("spoken", HTMLSelectElement);
const names = new Intl.DisplayNames([document.documentElement.lang], { type: "language" });

export const documentEndings = [".txt", ".html", ".htm", ".md", ".markdown", ".srt", ".vtt", ".webvtt"];
const soundEndings = [".wav", ".flac", ".mp3", ".ogg", ".oga"];

/** @type {Model[]} */
let models = [];

/** @param {string} code */
function languageName(code) {
	try {
		return names.of(code) ?? code;
	} catch {
		return code; // a code that the browser finds malformed
	}
}

/**
 * Replaces a menu's options, and keeps its choice if that is still among them.
 * @param {HTMLSelectElement} menu
 * @param {string[]} values
 * @param {(value: string) => string} label
 */
function fill(menu, values, label) {
	const chosen = menu.value;
	menu.replaceChildren(...[...new Set(values)].map((value) => new Option(label(value), value, false, value === chosen)));
}

function refresh() {
	const model = chosenModel();
	const pairs = model?.languages ?? [];
	fill(fromMenu, pairs.map((pair) => pair.from), languageName);
	fill(toMenu, pairs.filter((pair) => pair.from === fromMenu.value).map((pair) => pair.to), languageName);
	byId("from-field", HTMLElement).hidden = byId("to-field", HTMLElement).hidden = pairs.length === 0;
	byId("features-field", HTMLElement).hidden = !model?.features;
	byId("source", HTMLElement).lang = fromMenu.value;

	const hears = Boolean(model?.speech);
	const spoken = (model?.speech?.languages ?? []).toSorted((a, b) => languageName(a).localeCompare(languageName(b)));
	fill(spokenMenu, ["", ...spoken], (code) => (code ? languageName(code) : "Detect it"));
	byId("spoken-field", HTMLElement).hidden = byId("task-field", HTMLElement).hidden = spoken.length < 2;
	for (const part of document.querySelectorAll(".for-text")) part.toggleAttribute("hidden", hears);
	for (const part of document.querySelectorAll(".for-speech")) part.toggleAttribute("hidden", !hears);
	byId("pick", HTMLElement).classList.toggle("primary", hears);
	byId("output-heading", HTMLElement).textContent = hears ? "Transcript" : "Translation";
	byId("file", HTMLInputElement).accept = models.flatMap((one) => (one.speech ? soundEndings : documentEndings)).join(",");
}

/**
 * Changes to the first model that can take a file, if the chosen one is of the other kind.
 * @param {File} file
 */
export function chooseModelFor(file) {
	const endsWith = (/** @type {string} */ ending) => file.name.toLowerCase().endsWith(ending);
	const isSound = soundEndings.some(endsWith) || file.type.startsWith("audio/");
	const suits = (/** @type {Model | undefined} */ model) => (model?.speech ? isSound : documentEndings.some(endsWith));
	if (suits(chosenModel()) || !models.some(suits)) return;
	modelMenu.selectedIndex = models.findIndex(suits);
	refresh();
}

/** @returns {Listening} */
export function chosenListening() {
	const task = byId("task-field", HTMLElement).hidden ? "transcriptions" : byId("task", HTMLSelectElement).value;
	return { language: spokenMenu.value, task };
}

/** @param {Model[]} list */
export function offerModels(list) {
	models = list;
	fill(modelMenu, models.map((model) => model.name), String);
	refresh();
}

/** @returns {Model | undefined} nothing until the server has listed its models */
export function chosenModel() {
	return models[modelMenu.selectedIndex];
}

/** @returns {Pair} */
export function chosenPair() {
	return { from: fromMenu.value, to: toMenu.value };
}

modelMenu.addEventListener("change", refresh);
fromMenu.addEventListener("change", refresh);
