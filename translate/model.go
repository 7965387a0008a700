package translate

import (
	"bytes"
	"context"
	"crypto/sha256"
	"slices"
	"sync"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
)

// Model translates text. It comes from [Train], [Load], [Read] or [Pretrained.Model], never changes, and is
// safe for any number of goroutines.
type Model struct {
	description    description
	network        network
	source, target side
	store          *nn.Store
	threads        int
	parameters     int

	predictors  []*seq2seq.Predictor // one for each member
	unwritable  []int
	sidesDigest func() [sha256.Size]byte
}

var errNoModel = errors.New("there is no model: get one from Train, Load or Read")

// newModel assembles a model whose store already holds its sides.
func newModel(d description, n network, source, target side, store *nn.Store, threads int) *Model {
	return &Model{
		description: d, network: n, source: source, target: target, store: store, threads: threads, parameters: countParameters(store),
		predictors: n.predictors(store),
		unwritable: target.unwritable(),
		sidesDigest: sync.OnceValue(func() [sha256.Size]byte {
			return sha256.Sum256(append(source.identity(), target.identity()...))
		}),
	}
}

func (m *Model) usable() bool { return m != nil && m.store != nil }

// Info describes a model.
type Info struct {
	// Settings are those that it was trained with, with every default filled in.
	Settings Settings
	// Pretrained is the [Pretrained.Name] of a model that was imported, or fine-tuned from one that was.
	// The settings of the tokens and the network then say nothing about it.
	Pretrained string
	// Generation has a pretrained model's defaults for the [Options].
	Generation Generation
	// Inputs names the fields of an [Input] that it reads: "text" and perhaps "features".
	Inputs []string
	// SourceVocabulary and TargetVocabulary count the tokens, apart from the four that a learnt vocabulary reserves.
	SourceVocabulary, TargetVocabulary int
	Parameters                         int
	Quantized                          bool
	// Calibrated says that it gives a [Hypothesis.Confidence]: its training had a dev set, and finished.
	Calibrated bool
	// Epochs are those that had finished when it was saved. It has the weights of BestEpoch.
	Epochs    []Epoch
	BestEpoch int
}

// Epoch is what one pass over the data achieved.
type Epoch struct {
	// Number counts from 1, and Updates from the start of training.
	Number  int `json:"epoch"`
	Updates int `json:"updates"`
	// Rate is the learning rate at the epoch's end.
	Rate float64 `json:"rate"`
	// The losses are in nats per token. Only TrainLoss includes dropout and label smoothing.
	TrainLoss float64 `json:"train_loss"`
	DevLoss   float64 `json:"dev_loss"`
	// DevScore is the one that [Settings.DevScore] names. Both are zero with no dev set.
	DevScore float64 `json:"dev_score"`
}

// Info describes the model.
func (m *Model) Info() Info {
	if !m.usable() {
		return Info{}
	}
	d := m.description
	info := Info{
		Settings: d.Settings, Inputs: slices.Clone(d.Inputs),
		Parameters: countParameters(m.store), Quantized: m.store.Quantized(), Calibrated: d.Calibration != nil,
		SourceVocabulary: m.source.Len() - m.source.Reserved(),
		TargetVocabulary: m.target.Len() - m.target.Reserved(),
		Epochs:           slices.Clone(d.Epochs), BestEpoch: d.BestEpoch,
	}
	if d.Pretrained != nil {
		info.Pretrained, info.Generation = d.Pretrained.Name, d.Pretrained.Generation.clone()
	}
	return info
}

// Quantize returns a copy of the model with int8 matrices. It is about a quarter of the size,
// translates faster, and cannot be fine-tuned.
func (m *Model) Quantize() (*Model, error) {
	const bytesPerWeight, roomForTokens = 4, 4 << 20
	var file bytes.Buffer
	file.Grow(bytesPerWeight*m.Info().Parameters + roomForTokens) // growing would hold a large model several times
	if err := m.Write(&file); err != nil {
		return nil, err
	}
	store, err := nn.ReadStore(bytes.NewReader(file.Bytes()))
	if err == nil {
		err = m.network.quantize(store)
	}
	if err != nil {
		return nil, err
	}
	return newModel(m.description, m.network, m.source, m.target, store, m.threads), nil
}

// quantize first runs one step, which shows the store how each matrix is used, and so decides its int8 layout.
func (n network) quantize(store *nn.Store) error {
	ctx, source := context.Background(), [][]int{{n.task.End, n.task.End}}
	for _, predictor := range n.predictors(store) {
		decoding, err := predictor.Start(ctx, seq2seq.CopyFeed(source, source), seq2seq.StartOptions{Threads: 1})
		if err == nil {
			_, err = decoding.Step(ctx, []int{n.task.Start})
		}
		if err != nil {
			return err
		}
	}
	return store.Quantize()
}
