package translate

import (
	"crypto/sha256"
	"fmt"
	"math"

	"github.com/gorgoseq/gorgoseq/internal/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/text"
	"golang.org/x/text/unicode/norm"
)

// dataset is the pairs of a corpus that are within a length limit. It cuts them into tokens batch
// by batch, which costs little beside an update and keeps the corpus at the size of its text.
type dataset struct {
	corpus         *text.Corpus
	rows           []row
	source, target side
	network        network

	subwordDropout float64
	seed           uint64
}

// row is an example's place in the corpus, and its numbers of tokens without the end token.
type row struct {
	index          int32
	source, target uint16
}

// newDataset also returns the lines that it left out for their length.
func newDataset(corpus *text.Corpus, source, target side, network network, limit int) (d *dataset, tooLong []int) {
	d = &dataset{corpus: corpus, rows: make([]row, 0, corpus.Len()), source: source, target: target, network: network}
	for i := range corpus.Len() {
		pair := d.pair(i, 0, 0)
		if sources, targets := len(pair.Source)-1, len(pair.Target); max(sources, targets) <= limit {
			d.rows = append(d.rows, row{int32(i), uint16(sources), uint16(targets)})
		} else {
			tooLong = append(tooLong, corpus.At(i).Line)
		}
	}
	return d, tooLong
}

func (d *dataset) pair(index int, dropout float64, seed uint64) seq2seq.Pair {
	e := d.corpus.At(index)
	source := append(d.source.Tokenizer.SplitDropout(e.Source, dropout, op.Mix(seed, 0)), featureTokens(e.Features)...)
	return seq2seq.Pair{
		Source: append(d.source.Vocabulary.IDs(source), endID),
		Target: d.target.Vocabulary.IDs(d.target.Tokenizer.SplitDropout(e.Target, dropout, op.Mix(seed, 1))),
	}
}

// Len implements train.Dataset.
func (d *dataset) Len() int { return len(d.rows) }

// Lengths implements train.Dataset.
func (d *dataset) Lengths(example int) (major, minor int) {
	return int(d.rows[example].target), int(d.rows[example].source)
}

// Feed implements train.Dataset.
func (d *dataset) Feed(examples []int, epoch int) (nn.Feed, error) {
	pairs := make([]seq2seq.Pair, len(examples))
	for i, example := range examples {
		seed := op.Mix(op.Mix(d.seed, uint64(epoch)), uint64(example))
		pairs[i] = d.pair(int(d.rows[example].index), d.subwordDropout, seed)
	}
	return d.network.feed(pairs), nil
}

// lengthRule limits an output to Slope times the source's tokens plus Offset, the end token included.
type lengthRule struct {
	Slope  float64 `json:"slope"`
	Offset int     `json:"offset"`
}

func (r lengthRule) limit(sourceTokens int) int {
	return min(int(math.Ceil(r.Slope*float64(sourceTokens)))+r.Offset, MaxTokens)
}

// lengthRule returns a line, half as steep again as the data's own, that every target stays well below.
func (d *dataset) lengthRule() lengthRule {
	sources, targets := 0.0, 0.0
	for _, r := range d.rows {
		sources, targets = sources+float64(r.source), targets+float64(r.target)
	}
	rule := lengthRule{Slope: math.Ceil(150*targets/max(sources, 1)) / 100}
	for _, r := range d.rows {
		rule.Offset = max(rule.Offset, int(r.target)-int(rule.Slope*float64(r.source)))
	}
	rule.Offset += 10
	return rule
}

func hasFeatures(corpus *text.Corpus) bool {
	for e := range corpus.All() {
		if e.Features != "" {
			return true
		}
	}
	return false
}

// corpusDigest identifies a corpus's examples, whatever form its file had.
func corpusDigest(corpus *text.Corpus) string {
	if corpus == nil {
		return "none"
	}
	hash := sha256.New()
	for e := range corpus.All() {
		// Stored checkpoints hashed the text with the U+034F that norm inserts, and text.Clean leaves out.
		source, target, features := norm.NFC.String(e.Source), norm.NFC.String(e.Target), norm.NFC.String(e.Features)
		_, _ = fmt.Fprintf(hash, "%d %d %d %s%s%s", len(source), len(target), len(features), source, target, features)
	}
	return fmt.Sprintf("%d pairs with the hash %.8x", corpus.Len(), hash.Sum(nil))
}
