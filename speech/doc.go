// Package speech transcribes recordings of any length, and trains models that do.
//
// [Transcribe] takes a sound file and a model from [translate.Load]: an imported Whisper, or one from [Train].
// [Segments] gives the same a segment at a time, in constant memory, and a [Writer] makes subtitles of those.
//
// A recording is cut into windows at its pauses. Silence and steady noise are never shown to the model, which would
// write words for them. [translate.Model.Hear] transcribes the windows, and tries again where a text loops or is
// unlikely. Whisper's text is then held against the sound: if it passes over some speech, the window is halved and heard again.
//
// Equal sound and options give equal results, whatever the batch size, the threads or other callers.
package speech
