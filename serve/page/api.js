// The calls to the server. Every address is relative, because the server may be mounted under a prefix.

/** @typedef {{from: string, to: string}} Pair The codes of two languages, or "" where they are not known. */
/** @typedef {{name: string, languages: Pair[], features: boolean, speech?: {languages: string[]}}} Model */
/** @typedef {{language: string, task: string}} Listening The spoken language or "", and the end of the request's address. */
/**
 * @typedef {object} Hypothesis
 * @property {string} text
 * @property {string[]} tokens
 * @property {number} score
 * @property {number} [confidence]
 * @property {number[][]} alignment For each token, its attention over the source's tokens. It may be empty.
 * @property {boolean} truncated
 * @property {boolean} [has_unknown]
 */
/**
 * @typedef {object} Result
 * @property {string[]} source_tokens
 * @property {string[]} unknown
 * @property {Hypothesis[]} hypotheses
 * @property {boolean} [input_truncated]
 * @property {boolean} [from_lexicon]
 */
/** @typedef {{token?: {text: string}, result?: Result, error?: string}} StreamEvent */
/** @typedef {{delta?: string, result?: string, error?: {message: string}}} TranscriptEvent */

/** A failure whose message is meant for the user. */
export class Problem extends Error {
	/** @param {string} message */
	constructor(message, { needsKey = false, mayPass = false } = {}) {
		super(message);
		this.needsKey = needsKey;
		/** Whether the same request may succeed later. */
		this.mayPass = mayPass;
	}
}

let key = "";

/**
 * Sends this API key from now on. It is forgotten when the page is closed.
 * @param {string} value
 */
export function useKey(value) {
	key = value;
}

const wrongKey = () => new Problem("The server did not accept that API key.", { needsKey: true });
const brokeOff = () => new Problem("The answer broke off before its end.", { mayPass: true });

/**
 * Puts a status that is not 200 into words.
 * @param {Response} response
 */
async function refusal(response) {
	const body = await response.json().catch(() => null); // a proxy may answer in HTML
	const message = body?.error?.message ?? body?.error;
	const reason = typeof message === "string" ? `: ${message}.` : ` (status ${response.status}).`;
	switch (response.status) {
		case 401:
			return key ? wrongKey() : new Problem("This server needs an API key.", { needsKey: true });
		case 413:
			return new Problem(`That is too long for this server${reason}`);
		case 429:
			return new Problem("The server is busy. Try again in a moment.", { mayPass: true });
		case 408:
		case 504:
			return new Problem(`That took too long${reason}`, { mayPass: true });
		default:
			if (response.status >= 500) return new Problem(`The server could not answer${reason}`, { mayPass: true });
			return new Problem(`The server refused that${reason}`);
	}
}

/**
 * @param {string} address
 * @param {RequestInit} request
 */
async function send(address, request) {
	const headers = new Headers(request.headers);
	try {
		if (key) headers.set("Authorization", `Bearer ${key}`);
	} catch {
		throw wrongKey(); // it has a character that no header can hold
	}
	const response = await fetch(address, { ...request, headers }).catch(() => {
		throw new Problem("The server cannot be reached. Check that it is running.", { mayPass: true });
	});
	if (!response.ok) throw await refusal(response);
	return response;
}

/**
 * Waits for a body, or a part of one.
 * @template T
 * @param {Promise<T>} reading
 */
function received(reading) {
	return reading.catch(() => {
		throw brokeOff();
	});
}

/**
 * Yields the data of server-sent events, each of which is one line of JSON.
 * @param {Response} response
 * @returns {AsyncGenerator<unknown>}
 */
async function* events(response) {
	if (!response.body) return;
	const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
	let unfinished = "";
	for (;;) {
		const { done, value } = await received(reader.read());
		if (done) return;
		const lines = value.split("\n");
		lines[0] = unfinished + lines[0];
		unfinished = lines.pop() ?? "";
		for (const line of lines) {
			if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
		}
	}
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Model[]>}
 */
export async function listModels(signal) {
	return received((await send("models", { signal })).json());
}

/**
 * Translates a text, and passes on each piece as it arrives.
 * @param {{model: string, inputs: string | {source: string, features: string}, parameters: object}} request
 * @param {(piece: string) => void} onPiece
 * @param {AbortSignal} signal
 * @returns {Promise<Result>}
 */
export async function translateText(request, onPiece, signal) {
	const body = JSON.stringify({ ...request, stream: true });
	const response = await send("./", { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
	for await (const event of /** @type {AsyncGenerator<StreamEvent>} */ (events(response))) {
		signal.throwIfAborted();
		if (event.error) throw new Problem(`The translation failed: ${event.error}.`);
		if (event.token) onPiece(event.token.text);
		if (event.result) return event.result;
	}
	throw brokeOff();
}

/**
 * Transcribes a recording, and passes on each piece of the text as it arrives.
 * @param {File} file
 * @param {string} model
 * @param {Listening} listening
 * @param {(piece: string) => void} onPiece
 * @param {AbortSignal} signal
 * @returns {Promise<string>} the subtitles, as SRT
 */
export async function transcribe(file, model, { language, task }, onPiece, signal) {
	const body = new FormData();
	for (const [name, value] of Object.entries({ model, language, response_format: "srt", stream: "true", file })) body.set(name, value);
	const response = await send(`v1/audio/${task}`, { method: "POST", body, signal });
	for await (const event of /** @type {AsyncGenerator<TranscriptEvent>} */ (events(response))) {
		signal.throwIfAborted();
		if (event.error) throw new Problem(`The transcription failed: ${event.error.message}.`);
		if (event.delta) onPiece(event.delta);
		if (event.result !== undefined) return event.result;
	}
	throw brokeOff();
}

/**
 * Translates a document.
 * @param {File} file
 * @param {string} model
 * @param {Pair} pair
 * @param {AbortSignal} signal
 * @returns {Promise<Blob>}
 */
export async function translateFile(file, model, pair, signal) {
	const body = new FormData();
	body.set("model", model);
	if (pair.from) body.set("source", pair.from);
	if (pair.to) body.set("target", pair.to);
	body.set("file", file);
	const { translatedFileUrl } = await received((await send("translate_file", { method: "POST", body, signal })).json());
	// Behind a proxy the server may not know its own address, so only the end of this one is used.
	const address = translatedFileUrl.slice(translatedFileUrl.lastIndexOf("download_file/"));
	return received((await send(address, { signal })).blob());
}
