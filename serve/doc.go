// Package serve translates text over HTTP, in the protocols of Hugging Face, OpenAI and LibreTranslate, and
// transcribes recordings in OpenAI's. It is the handler of "gorgoseq serve". docs/serving.md describes how to run it, and
// docs/protocols.md the requests and the answers.
//
// [New] makes a [Handler] from a model, default search options and [Limits], and [Handler.Replace]
// gives it another model while it runs. [NewNamed] takes several models, and an [Access] with a key.
//
// Requests share one [translate.Scheduler], so their sentences are searched together and a short
// request passes a long one. An answer has the bits that the request would get alone.
//
// A handler refuses requests from other sites' pages, and limits the time and the memory that a
// request may take. Only a [net/http.Server] can limit the connections and the time for the headers:
// [Handler.Server] returns one that does.
package serve
