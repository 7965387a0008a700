// Package pretrained turns a model that Hugging Face's Transformers saved into a [translate.Model].
// It reads T5 (the original, v1.1, Flan, ByT5, mT5 and UMT5), Marian (OPUS-MT), BART, mBART-50, M2M100, NLLB,
// Pegasus and Whisper.
//
//	model, err := pretrained.Load("t5-small", pretrained.Options{})
//
// The result is an ordinary model, with its own tokenisers and generation settings. Save it, and a
// program needs only [translate.Load]. docs/pretrained.md says where its results differ from Transformers'.
//
// The weights may be in safetensors files or in PyTorch's, in one or in shards, and become float32.
// Nothing that a file contains is run, and the network is never used. A weight that is missing, unused or
// of the wrong shape is refused by name, and so is an unknown family or an option that we lack.
//
// [Export] writes such a model back, fine-tuned or not, as a folder that Transformers loads.
//
// A family is no model of its own. It is a function from config.json to the options of a
// [transformer.Model], and a table from that model's scopes to the names of the family's modules.
package pretrained
