package recipe

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/mel"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/augment"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/tokenize"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/text"
	"golang.org/x/text/unicode/norm"
)

// dataset is the pairs of a corpus that are within a length limit. It cuts them into tokens batch
// by batch, which costs little beside an update and keeps the corpus at the size of its text.
type dataset struct {
	seq2seq.Padding
	corpus         *text.Corpus
	rows           []row
	source, target tokenize.Side
	model          *modelfile.Model
	clips          *clips // nil unless the sources are sound

	noise noise // zero, unless the pairs are for training
}

// noise is what makes the pairs differ from epoch to epoch.
type noise struct {
	seed           uint64
	subwordDropout float64
	specAugment    float64
	hides          bool
	partners       augment.Partners
	madeUpStems    int                 // versions of each pair, besides itself
	letters        augment.StemLetters // to make them from
}

// row is an example's place in the corpus, and its numbers of tokens without the end token.
type row struct {
	index          int32
	source, target uint16
}

// newDataset also returns the lines that it left out as too long for the network. It ends early if ctx is cancelled.
func newDataset(ctx context.Context, corpus *text.Corpus, m *modelfile.Model, sounds *clips) (d *dataset, tooLong []int) {
	d = &dataset{corpus: corpus, rows: make([]row, 0, corpus.Len()), source: m.Source, target: m.Target, model: m, clips: sounds}
	mostSource, mostTarget := m.Network.MostTokens()
	for i := 0; i < corpus.Len() && ctx.Err() == nil; i++ {
		if sources, targets := d.lengthsOf(i); sources <= mostSource && targets <= mostTarget {
			d.rows = append(d.rows, row{int32(i), uint16(sources), uint16(targets)})
		} else {
			tooLong = append(tooLong, corpus.At(i).Line)
		}
	}
	return d, tooLong
}

// lengthsOf counts a pair's tokens. A clip counts as one, or as too many if it is longer than the window.
func (d *dataset) lengthsOf(index int) (source, target int) {
	p, features := d.split(index, 0)
	if d.clips == nil {
		return len(p.Source) + len(features), len(p.Target)
	}
	e := d.corpus.At(index)
	if !d.clips.fits(d.clips.byHash[e.Source]) {
		return math.MaxInt, 0
	}
	return 1, len(d.clips.target(d.model, e.Target, p.Target))
}

// addNoise makes the dataset one to train on. format is that of the version that began the run.
func (d *dataset) addNoise(s settings.Settings, format int) {
	var pairs []augment.Pair
	hidesPartners := format > 2 && d.model.Network.Copies() && d.source.Unit() == text.Subwords && d.target.Unit() == text.Subwords
	for i := range settings.Surveyed(len(d.rows)) {
		if s.MadeUpStems > 0 || hidesPartners {
			p, _ := d.split(int(d.rows[i].index), 0)
			pairs = append(pairs, p)
		}
	}
	d.noise = noise{seed: s.Seed, subwordDropout: s.SubwordDropout, specAugment: s.SpecAugment, hides: d.model.Network.Copies()}
	if hidesPartners {
		d.noise.partners = augment.PartnersOf(pairs)
	} else if letters := augment.StemLettersOf(pairs, format > 2); !letters.IsEmpty() {
		d.noise.madeUpStems, d.noise.letters = s.MadeUpStems, letters
	}
}

func (d *dataset) split(index int, seed uint64) (p augment.Pair, features []string) {
	e := d.corpus.At(index)
	if d.clips == nil {
		p.Source = d.source.SpellOut(d.source.SplitDropout(e.Source, d.noise.subwordDropout, op.Mix(seed, 0)))
	}
	p.Target = d.target.SpellOut(d.target.SplitDropout(e.Target, d.noise.subwordDropout, op.Mix(seed, 1)))
	if d.model.Network.Copies() {
		p = augment.Pair{Source: d.source.JoinUnknown(p.Source), Target: d.target.JoinUnknown(p.Target)}
	}
	return p, tokenize.FeatureTokens(e.Features)
}

// Len implements train.Dataset. The pairs come first, and then each round of their made-up versions.
func (d *dataset) Len() int { return len(d.rows) * (1 + d.noise.madeUpStems) }

// Lengths implements train.Dataset. The versions of a pair pass for slightly different
// lengths, or else they would fill a batch together.
func (d *dataset) Lengths(example int) (major, minor int) {
	r := d.rows[example%len(d.rows)]
	if d.clips != nil { // frames are most of the work, and a feed has them in tens
		return 1 + (d.clips.byHash[d.corpus.At(int(r.index)).Source].samples/mel.Hop-1)/10, int(r.target)
	}
	if d.noise.madeUpStems > 0 {
		return int(r.target) + int(op.Mix(1, uint64(example))%4), 0
	}
	return int(r.target), int(r.source)
}

// Feed implements train.Dataset.
func (d *dataset) Feed(examples []int, epoch int) (_ nn.Feed, err error) {
	pairs := make([]seq2seq.Pair, len(examples))
	for i, example := range examples {
		if seed := op.Mix(op.Mix(d.noise.seed, uint64(epoch)), uint64(example)); d.clips == nil {
			pairs[i] = d.pair(example, seed)
		} else if pairs[i], err = d.soundPair(int(d.rows[example].index), seed); err != nil {
			return nil, err
		}
	}
	return d.model.Network.Feed(pairs), nil
}

// pair returns an example's ids, with the noise that a seed gives it.
func (d *dataset) pair(example int, seed uint64) seq2seq.Pair {
	p, features := d.split(int(d.rows[example%len(d.rows)].index), seed)
	if example >= len(d.rows) {
		p.MakeUpStems(d.noise.letters, augment.KeptLetters(len(d.rows)), rand.New(rand.NewPCG(seed, 2)))
	}
	if d.noise.hides {
		unit, random := d.source.Unit(), rand.New(rand.NewPCG(seed, 3))
		if p = p.HideShared(unit, random); unit == text.Subwords && d.target.Unit() == unit {
			p = d.noise.partners.Hide(p, random).AddStrayWord(random)
		}
	}
	source, speller := append(p.Source, features...), tokenize.Speller{Side: d.target}
	if d.model.Network.Copies() {
		speller.CopyFrom(source)
	}
	target, _ := speller.IDs(p.Target)
	return seq2seq.Pair{Source: d.source.SourceIDs(source), Target: slices.Concat(d.model.Network.First, target), Copies: speller.CopyIDs}
}

func (d *dataset) soundPair(index int, seed uint64) (seq2seq.Pair, error) {
	e := d.corpus.At(index)
	p, _ := d.split(index, seed)
	frames, err := d.clips.source(e.Source, d.noise.specAugment, seed)
	return seq2seq.Pair{Frames: frames, Target: d.clips.target(d.model, e.Target, p.Target)}, err
}

// lengthRule returns a line, half as steep again as the data's own, that every target stays well below.
func (d *dataset) lengthRule() modelfile.LengthRule {
	sources, targets := 0.0, 0.0
	for _, r := range d.rows {
		sources, targets = sources+float64(r.source), targets+float64(r.target)
	}
	rule := modelfile.LengthRule{Slope: math.Ceil(150*targets/max(sources, 1)) / 100}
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
