// What the page shows of an answer: the text, its confidence, its notes and its alternatives.

import { showAttention } from "./attention.js";
import { byId, element, percent } from "./dom.js";

/** @import { Hypothesis, Pair, Result } from "./api.js" */

const output = byId("output", HTMLElement);
const notes = byId("notes", HTMLElement);
const confidence = byId("confidence", HTMLElement);
const copy = byId("copy", HTMLButtonElement);
const download = byId("download", HTMLAnchorElement);
const alternatives = byId("alternatives", HTMLElement);

/** The most that is shown of a translated file, in bytes. */
const previewSize = 20_000;
/** The most that is shown of an alternative, in words and the spaces between them. */
const excerptSize = 80;

/**
 * Takes away the last answer.
 * @param {string} language that of the next one
 */
export function clearAnswer(language) {
	output.replaceChildren();
	output.lang = language;
	output.className = "";
	notes.replaceChildren();
	URL.revokeObjectURL(download.href);
	for (const part of [confidence, copy, download, alternatives, byId("attention", HTMLElement)]) part.hidden = true;
}

/** @param {string} piece */
export function showPiece(piece) {
	output.append(piece);
}

/**
 * @param {Result} result
 * @param {Hypothesis} hypothesis
 */
function notesOn(result, hypothesis) {
	const unknown = [...new Set(result.unknown)];
	return [
		result.from_lexicon && "This answer comes from the server's lexicon.",
		result.input_truncated && "The source was too long, so the model read only its start.",
		unknown.length > 0 && `The model has never seen: ${unknown.slice(0, 20).join(" ")}${unknown.length > 20 ? " …" : ""}`,
		hypothesis.truncated && "The output reached its length limit, and was cut off.",
		hypothesis.has_unknown && "The model could not write one of the letters, and left \ufffd in its place.",
	].filter((note) => typeof note === "string");
}

/**
 * Marks the stretch of a text that differs from the best one. Of a long text it keeps the part where that begins.
 * @param {string} text
 * @param {string} best
 * @returns {(Node | string)[]}
 */
function difference(text, best) {
	const [words, others] = [text.split(/(\s+)/), best.split(/(\s+)/)];
	const shortest = Math.min(words.length, others.length);
	let start = 0;
	while (start < shortest && words[start] === others[start]) start++;
	let sharedEnd = 0;
	while (start + sharedEnd < shortest && words.at(-1 - sharedEnd) === others.at(-1 - sharedEnd)) sharedEnd++;

	const from = words.length > excerptSize && text !== best ? Math.max(0, start - excerptSize / 4) : 0;
	const to = from + excerptSize;
	const end = Math.min(words.length - sharedEnd, to);
	const differing = words.slice(start, end).join("");
	return [
		(from > 0 ? "… " : "") + words.slice(from, Math.min(start, to)).join(""),
		differing && differing !== text ? element("mark", {}, differing) : differing,
		words.slice(end, to).join("") + (to < words.length ? " …" : ""),
	];
}

/** @param {Hypothesis} hypothesis */
function figures({ score, confidence }) {
	const scored = `Score ${score.toFixed(2).replace("-", "−")}`;
	return confidence === undefined ? scored : `${scored} · confidence ${percent(confidence)}`;
}

/**
 * Shows the best hypothesis, and offers the others.
 * @param {Result} result
 * @param {Pair} pair
 * @param {boolean} askedForAttention
 */
export function showResult(result, pair, askedForAttention) {
	/** @param {Hypothesis} hypothesis */
	function choose(hypothesis) {
		if (output.textContent !== hypothesis.text) output.textContent = hypothesis.text;
		notes.replaceChildren(...notesOn(result, hypothesis).map((note) => element("li", {}, note)));
		const value = hypothesis.confidence;
		confidence.hidden = value === undefined;
		if (value !== undefined) {
			confidence.replaceChildren(element("meter", { value, ariaHidden: "true" }), `Confidence ${percent(value)}`);
		}
		showAttention(result.source_tokens, hypothesis, pair, askedForAttention);
	}

	const [best] = result.hypotheses;
	if (!best) return;
	choose(best);
	copy.hidden = !navigator.clipboard; // browsers withhold it from plain HTTP, except on the loopback address
	alternatives.hidden = result.hypotheses.length < 2;
	byId("alternatives-list", HTMLElement).replaceChildren(...result.hypotheses.map((hypothesis) =>
		element("label", { className: "alternative" },
			element("input", { type: "radio", name: "alternative", checked: hypothesis === best, onchange: () => choose(hypothesis) }),
			element("span", { className: "words", lang: pair.to, dir: "auto" }, ...difference(hypothesis.text, best.text)),
			element("span", { className: "figures" }, figures(hypothesis)))));
}

/**
 * Shows the start of a translated file as plain text, and offers the file.
 * @param {Blob} file
 * @param {string} name
 */
export async function showFile(file, name) {
	const bytes = new Uint8Array(await file.slice(0, previewSize).arrayBuffer());
	const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0]] ?? "utf-8"; // by the byte-order mark
	output.className = "file";
	output.textContent = new TextDecoder(encoding).decode(bytes, { stream: true });
	if (file.size > previewSize) notes.append(element("li", {}, "This is the start of the file. The download has all of it."));
	offerDownload(file, name, "Download");
}

/**
 * Offers a transcript that has been shown, and its subtitles.
 * @param {string} subtitles
 * @param {string} name
 */
export function offerTranscript(subtitles, name) {
	copy.hidden = !navigator.clipboard;
	offerDownload(subtitles, name, "Download SRT");
}

/**
 * @param {Blob | string} file
 * @param {string} name
 * @param {string} label
 */
function offerDownload(file, name, label) {
	download.textContent = label;
	// With this type a browser saves a translated web page, and never opens it as one of ours.
	download.href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
	download.download = name;
	download.hidden = false;
}
