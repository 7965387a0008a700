// Joins the page's controls to the server. One task runs at a time, and a new one ends the last.

import { clearAnswer, offerTranscript, showFile, showPiece, showResult } from "./answer.js";
import { listModels, Problem, transcribe, translateFile, translateText, useKey } from "./api.js";
import { maxAttentionLength } from "./attention.js";
import { chooseModelFor, chosenListening, chosenModel, chosenPair, documentEndings, offerModels } from "./choices.js";
import { byId } from "./dom.js";

/** @typedef {(signal: AbortSignal) => Promise<string>} Task It returns the status to show when it is done. */

const form = byId("form", HTMLFormElement);
const source = byId("source", HTMLTextAreaElement);
const output = byId("output", HTMLElement);
const status = byId("status", HTMLElement);
const stop = byId("stop", HTMLButtonElement);
const retry = byId("retry", HTMLButtonElement);
const pick = byId("pick", HTMLButtonElement);
const picker = byId("file", HTMLInputElement);
const keyForm = byId("key-form", HTMLFormElement);
const key = byId("key", HTMLInputElement);

/** @type {{task: Task, controller: AbortController} | undefined} */
let latest;

/**
 * Shows or hides a control. One that goes hands the keyboard's focus to the source, or to the button that chooses a recording.
 * @param {HTMLElement} control
 * @param {boolean} isShown
 */
function setShown(control, isShown) {
	if (!isShown && control.contains(document.activeElement)) (source.hidden ? pick : source).focus();
	control.hidden = !isShown;
}

/** @param {Problem} [problem] */
function setProblem(problem) {
	setShown(retry, problem?.mayPass ?? false);
	setShown(keyForm, problem?.needsKey ?? false);
	byId("problem", HTMLElement).hidden = !problem;
	byId("problem-text", HTMLElement).textContent = problem?.message ?? "";
	if (problem?.needsKey) key.select();
}

/** @param {boolean} isBusy */
function setBusy(isBusy) {
	output.ariaBusy = String(isBusy);
	setShown(stop, isBusy);
}

/** @param {Task} task */
async function run(task) {
	latest?.controller.abort();
	const controller = new AbortController();
	latest = { task, controller };
	setProblem();
	setBusy(true);
	const outcome = await task(controller.signal).catch((error) =>
		error instanceof Problem ? error : new Problem(`Something went wrong: ${error}`));
	if (latest.controller !== controller) return;

	setBusy(false);
	if (typeof outcome === "string") {
		status.textContent = outcome;
	} else if (controller.signal.aborted) {
		status.textContent = "Stopped.";
	} else {
		status.textContent = output.textContent ? "Incomplete." : "";
		setProblem(outcome);
	}
}

/**
 * Returns the chosen model, after asking for the list if the page has none yet.
 * @param {AbortSignal} signal
 */
async function currentModel(signal) {
	if (!chosenModel()) offerModels(await listModels(signal));
	const model = chosenModel();
	if (!model) throw new Problem("This server has no models.");
	return model;
}

/** @param {number} start a time from performance.now */
function doneSince(start) {
	return `Done in ${((performance.now() - start) / 1000).toFixed(2)} s.`;
}

/** @type {Task} */
async function translateSource(signal) {
	const model = await currentModel(signal);
	if (model.speech) return "Choose a recording.";
	const pair = chosenPair();
	const text = source.value;
	clearAnswer(pair.to);
	if (!text.trim()) return "Type a text first, or choose a file.";

	const inputs = model.features ? { source: text, features: byId("features", HTMLInputElement).value } : text;
	const nbest = Number(byId("hypotheses", HTMLSelectElement).value);
	const parameters = {
		nbest,
		...(nbest > 1 && { beam: nbest }), // the model's own beam may be too narrow
		...(pair.to && { src_lang: pair.from, tgt_lang: pair.to }),
		alignments: text.length <= maxAttentionLength,
	};
	status.textContent = "Translating…";
	const start = performance.now();
	showResult(await translateText({ model: model.name, inputs, parameters }, showPiece, signal), pair, parameters.alignments);
	return doneSince(start);
}

/**
 * @param {File} file
 * @param {string} model
 * @param {AbortSignal} signal
 */
async function transcribeFile(file, model, signal) {
	status.textContent = `Transcribing ${file.name}…`;
	const start = performance.now();
	const subtitles = await transcribe(file, model, chosenListening(), showPiece, signal);
	if (!subtitles) return `No speech was found in ${file.name}.`;
	offerTranscript(subtitles, `${file.name.replace(/\.[^.]*$/, "")}.srt`);
	return `${file.name}: ${doneSince(start)}`;
}

/** @param {FileList | null | undefined} files */
function takeFiles(files) {
	const [file, another] = files ?? [];
	if (!file) return;
	run(async (signal) => {
		await currentModel(signal);
		chooseModelFor(file);
		const model = await currentModel(signal);
		const pair = chosenPair();
		clearAnswer(pair.to);
		if (another) throw new Problem("Drop one file at a time.");
		if (model.speech) return transcribeFile(file, model.name, signal);
		const extension = documentEndings.find((ending) => file.name.toLowerCase().endsWith(ending));
		if (!extension) throw new Problem(`${file.name} is not a text, HTML, Markdown, SRT or WebVTT file.`);
		status.textContent = `Translating ${file.name}…`;
		const start = performance.now();
		const name = `${file.name.slice(0, -extension.length)}.${pair.to || "translated"}${extension}`;
		await showFile(await translateFile(file, model.name, pair, signal), name);
		return `${name}: ${doneSince(start)}`;
	});
}

/** @param {DragEvent} event */
function bringsFiles(event) {
	return event.dataTransfer?.types.includes("Files") ?? false;
}

form.addEventListener("submit", (event) => {
	event.preventDefault();
	run(translateSource);
});
keyForm.addEventListener("submit", (event) => {
	event.preventDefault();
	useKey(key.value.trim());
	if (latest) run(latest.task);
});
retry.addEventListener("click", () => latest && run(latest.task));
stop.addEventListener("click", () => latest?.controller.abort());
document.addEventListener("keydown", (event) => {
	if (event.isComposing) return; // the key belongs to an input method
	if (event.key === "Escape") latest?.controller.abort();
	if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
		event.preventDefault();
		form.requestSubmit();
	}
});

byId("copy", HTMLButtonElement).addEventListener("click", () => {
	navigator.clipboard.writeText(output.textContent ?? "").then(
		() => (status.textContent = "Copied."),
		() => (status.textContent = "The browser did not allow copying."));
});

pick.addEventListener("click", () => picker.click());
picker.addEventListener("change", () => {
	takeFiles(picker.files);
	picker.value = ""; // so that the same file can be chosen again
});
document.addEventListener("dragover", (event) => {
	if (!bringsFiles(event)) return;
	event.preventDefault();
	document.body.classList.add("dropping");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
	if (!bringsFiles(event)) return;
	event.preventDefault();
	document.body.classList.remove("dropping");
	takeFiles(event.dataTransfer?.files);
});

run(async (signal) => {
	await currentModel(signal);
	return "";
});
