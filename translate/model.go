package translate

import (
	"crypto/sha256"
	"slices"
	"strings"
	"sync"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/segment"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
)

// Model translates text. It comes from [Train], [Load], [Read] or package pretrained, never changes, and is
// safe for any number of goroutines.
type Model struct {
	file       *modelfile.Model
	threads    int
	parameters int

	predictors  []*seq2seq.Predictor // one for each member
	unwritable  []int
	sidesDigest func() [sha256.Size]byte

	alphabet  *segment.Alphabet
	twins     func() []rune
	sentinels map[string]bool // the special tokens that are meant to be typed
	literals  []string        // those of them that do not look like tags
}

var errNoModel = errors.New("there is no model: get one from Train, Load or Read")

func newModel(file *modelfile.Model, threads int) *Model {
	m := &Model{
		file: file, threads: threads, parameters: modelfile.CountParameters(file.Store),
		predictors: file.Network.Predictors(file.Store), unwritable: file.Target.Unwritable(), sidesDigest: sync.OnceValue(file.Digest),
		alphabet: file.Alphabet(file.Network.Copies()), twins: sync.OnceValue(file.Target.Twins), sentinels: map[string]bool{},
	}
	for _, token := range file.Target.Sentinels() {
		if m.sentinels[token] = true; !strings.HasPrefix(token, "<") {
			m.literals = append(m.literals, token)
		}
	}
	slices.SortFunc(m.literals, func(a, b string) int { return strings.Compare(b, a) }) // a token comes before its own start
	return m
}

func (m *Model) usable() bool { return m != nil && m.file != nil }

// Info describes the model.
func (m *Model) Info() Info {
	if !m.usable() {
		return Info{}
	}
	return m.file.Info()
}

// Merged returns an adapter as a model that is saved whole, and so needs no base. The two share their weights.
// Any other model is returned as it is.
func (m *Model) Merged() *Model {
	if !m.usable() || m.file.Adapter == nil {
		return m
	}
	return newModel(m.file.Whole(), m.threads)
}

// Quantize returns a copy of the model with int8 matrices. It is about a quarter of the size,
// translates faster, and can be fine-tuned only with an adapter. The copy of an adapter needs no base.
func (m *Model) Quantize() (*Model, error) {
	if !m.usable() {
		return nil, errors.WithStack(errNoModel)
	}
	file, err := m.file.Quantized()
	if err != nil {
		return nil, err
	}
	return newModel(file, m.threads), nil
}
