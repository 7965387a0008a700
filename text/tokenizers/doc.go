// Package tokenizers cuts text into the tokens of a pretrained model, and joins them again, as
// Hugging Face's Transformers 5 does.
//
// [Read] takes a tokeniser from a model's folder. It knows these classes:
//
//	T5Tokenizer                       SentencePiece unigram, from tokenizer.json or spiece.model
//	MarianTokenizer                   SentencePiece unigram, from source.spm, target.spm and vocab.json
//	BartTokenizer, RobertaTokenizer   byte-level BPE, from tokenizer.json, or vocab.json and merges.txt
//	NllbTokenizer                     BPE over characters, from tokenizer.json
//	M2M100Tokenizer                   SentencePiece BPE, from sentencepiece.bpe.model and vocab.json
//	MBart50Tokenizer                  SentencePiece unigram, from tokenizer.json or sentencepiece.bpe.model
//	PegasusTokenizer                  SentencePiece unigram, from tokenizer.json or spiece.model
//	ByT5Tokenizer                     bytes
//
// Each first finds its added tokens, such as </s> or <extra_id_0>, and cuts the text between them.
// Text is taken as it is: nothing is cleaned that the tokeniser's own normaliser leaves alone.
//
// A token has the name that Transformers gives it, such as "▁house" or "Ġhouse". Text that the
// vocabulary lacks is a token too, whose id is [Tokenizer.Unknown]. A unigram model with byte fallback
// spells such text in bytes instead, as <0xC3> and <0xA9>.
//
// [Tokenizer.Encode] is [Tokenizer.Split], [Tokenizer.Frame] and [Tokenizer.ID] in turn. To write text as it is generated, join each
// token's [Tokenizer.Piece] and [Tokenizer.Tidy] the result. [Tokenizer.WithSymbols] adds characters to a vocabulary,
// and [Files] writes a tokeniser's files again.
package tokenizers
