// Package text reads corpora, cuts text into tokens, and scores hypotheses.
//
// # Files
//
// [ReadTSV] and [ReadParallel] read training pairs into a [Corpus], and skip
// rows that have no source. [Reader] and [ReadFile] keep every line, as
// translating and scoring need; a Reader answers a pipe line by line and can go
// on after a bad line.
//
// A file is UTF-8, or UTF-16 with its byte-order mark. Only LF or CRLF ends a
// line, and the last line needs neither. Columns are separated by tabs, and
// quotes are ordinary text. Every field goes through [Clean], so decomposed
// accents and stray spaces make no difference. Other encodings, other
// separators, uneven rows and lines over [MaxLineBytes] give a [LineError] with
// the file, the line and the likely cause.
//
// # Tokens
//
// A [Tokenizer] splits text into words, characters, decomposed characters or
// learnt subwords, and joins them into ordinary text again. Package lookup
// numbers the tokens.
//
// # Scores
//
// [BLEU], [ChrF], [ExactMatch] and [EditRate] are
// percentages over a whole corpus. Each takes the hypotheses and one or more
// sets of references, every set with one line for each hypothesis, and applies
// Clean to both. On text in NFC, BLEU and ChrF equal sacreBLEU's.
package text
