// Package listen turns clips of sound into text, with a model whose sources are frames.
//
// A clip is no longer than the model's window; package speech cuts a recording into such clips. Each is encoded
// once, and one search gives its language, its chance of holding no speech, its text, and the attention from
// which its words' times follow. Only a text that fails a check is searched for again.
package listen
