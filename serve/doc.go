// Package serve answers translation requests over HTTP. It is the handler of "gorgoseq serve", and
// docs/serving.md describes the requests and the answers.
//
// [New] makes a [Handler] from a model, default search options and [Limits], and [Handler.Replace]
// gives it another model while it runs. The handler translates the inputs that are waiting
// together, which takes far less time for each, but never waits for more to arrive. An answer has
// the bits that the request would get alone.
//
// The handler limits the time for reading a body and writing an answer. Only the [net/http.Server]
// can limit the time for the headers, so set its ReadHeaderTimeout and IdleTimeout.
package serve
