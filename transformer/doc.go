// Package transformer is the Transformer (Vaswani et al., 2017), with the options that T5, BART and Marian need.
//
// A [Model] is a [seq2seq.Architecture], which package translate knows as "transformer". It trains on all
// the tokens of a batch at once, and does no work on padding outside the attention. A search steps the
// same layers, with a cache of keys and values. [Model.MaxPositions] tells translate how long a side may be.
//
// Its halves can be used alone: [Model.Encode] is the encoder, and [Model.Decoder] is an [rnn.Cell].
//
// # Parameters
//
// A projection has "kernel" [inputs, outputs] and, unless NoBias is set, "bias". A norm has "gamma" and,
// unless RMSNorm is set, "beta". STACK is encoder or decoder, and N counts its layers from 0.
//
//	target_embedding                    [vocabulary, Width]
//	source_embedding                    the same, unless TieSource
//	frames/N/                           in its place if the sources are frames: see [seq2seq.EmbedFrames]
//	output/kernel                       [Width, vocabulary], unless TieOutput
//	output/bias                         [vocabulary], with OutputBias
//	STACK/positions                     [PositionLimit, Width], with Learned positions
//	STACK/relative_bias                 [Buckets, Heads], with Relative positions
//	STACK/embedding/norm                with EmbeddingNorm
//	STACK/N/self_attention/             the projections query, key, value and output, and norm
//	decoder/N/attention/                the same, for the attention to the source
//	STACK/N/feed_forward/               the projections inner, linear (if Gated) and output, and norm
//	STACK/norm                          with NormFirst
//
// With a Cell, decoder/N/self_attention/ has the cell's parameters under "cell", its norm, and the
// projection "output" if the cell's output is not Width wide.
package transformer
