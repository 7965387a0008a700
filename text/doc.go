// Package text reads corpora, cuts text into tokens, and scores hypotheses.
//
// # Files
//
// [ReadPairs] and [ReadParallel] read training pairs into a [Corpus], and skip
// rows that have no source. [Reader] and [ReadFile] keep every row, as
// translating and scoring need; a Reader answers a pipe row by row and can go
// on after a bad one.
//
// [Corpus.HoldOut] sets some of the pairs aside as a dev set.
//
// [Format.Kind], or else the file's extension, says how rows are written:
//
//	tsv      any other name    cells between tabs; quotes are ordinary text
//	csv      .csv              cells between commas, semicolons or tabs, with quotes as spreadsheets write them
//	lexicon  .dict             a word, spaces and its phones; ";;;" and " #" start comments, and tava(2) is tava
//	jsonl    .jsonl, .ndjson   an object on each line, with the keys source, target, features and prefix
//
// A file whose first row has a tab is a TSV, whatever its name. Any file may be
// compressed with gzip, and its name may then end in .gz too.
//
// A file is UTF-8, or UTF-16 with its byte-order mark, in which a broken
// character becomes U+FFFD. Only LF or CRLF ends a line, and the last line needs
// neither. Every field goes through [Clean], so decomposed accents and stray
// spaces make no difference, unless [Format.Verbatim] is set. Bytes that are not UTF-8, other separators, uneven
// rows and rows over [MaxLineBytes] give a [LineError] with the file, the line
// and the likely cause.
//
// # Tokens
//
// A [Tokenizer] splits text into words, characters, decomposed characters or
// learnt subwords, and joins them into ordinary text again. Package lookup
// numbers the tokens. Package tokenizers has those of pretrained models.
//
// # Scores
//
// Scores are percentages over a whole corpus, with Clean applied to both sides.
// [Metric.Score] takes the rows of reference files, so it knows that rows with
// one source are alternatives, and that a blank line is no reference. [BLEU],
// [ChrF], [ExactMatch] and [EditRate] take one or more sets of plain lines, and
// count every line. On text in NFC, BLEU and chrF equal sacreBLEU's.
package text
