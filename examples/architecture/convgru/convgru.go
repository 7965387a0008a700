// Package convgru is an architecture that the library does not have: a convolutional encoder, read
// by a GRU through dot-product attention.
package convgru

import (
	"errors"
	"math"
	"strconv"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/translate"
	"gorgonia.org/gorgonia"
)

func init() {
	translate.Register("convgru", func(s translate.Settings) (Architecture, error) {
		return Architecture{Units: s.Units, Layers: s.Layers}, nil
	})
}

// Architecture holds what a model file must keep.
type Architecture struct {
	Units  int `json:"units"`
	Layers int `json:"layers"`
}

// Network implements [seq2seq.Architecture].
func (a Architecture) Network(task seq2seq.Task) (seq2seq.Network, error) {
	if a.Units < 1 || a.Layers < 1 {
		return nil, errors.New("convgru needs at least one unit and one layer")
	}
	return network{a, task}, nil
}

type network struct {
	Architecture
	task seq2seq.Task
}

// Start encodes the source. The memory is values [sentences, positions, Units] and their mask.
func (n network) Start(s *nn.Scope) (memory, state nn.Tree) {
	source := s.Input("source")
	mask := nn.SequenceMask(s.Input("source_lengths"), nn.Dim(source, 1))
	x := nn.Gather(s.Param("source_embedding", nil, n.task.SourceVocabulary, n.Units), source)
	for i := range n.Layers {
		x = nn.WhereRows(mask, x, nn.Scalar(x, 0)) // padding must not reach its neighbours
		x = nn.Add(x, nn.Tanh(nn.Conv1D(s.In("encoder").In(strconv.Itoa(i)), n.Units, 3, x)))
	}
	memory = nn.Named(map[string]*gorgonia.Node{"values": nn.Dropout(s.In("memory"), x, n.task.MemoryDropout), "mask": mask})
	return memory, nn.Leaf(s.Zeros(nn.Dim(source, 0), n.Units))
}

// Step attends with the GRU's last output, and feeds it the context and the previous token.
func (n network) Step(s *nn.Scope, ids *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	values, rows := memory.Get("values"), nn.Dim(ids, 0)
	sentences, positions := nn.Dim(values, 0), nn.Dim(values, 1)
	token := nn.Gather(s.Param("target_embedding", nil, n.task.TargetVocabulary, n.Units), ids)

	// The hypotheses of a sentence are neighbouring rows, and share its memory.
	query := nn.Reshape(nn.Dense(s.In("query"), n.Units, token, state.Leaf()), sentences, rows/sentences, n.Units)
	scores := nn.MatMulTransposed(query, values)
	weights := nn.Softmax(nn.Where(nn.ExpandDims(memory.Get("mask"), 1), scores, nn.Scalar(scores, math.Inf(-1))))
	context := nn.Reshape(nn.MatMul(weights, values), rows, n.Units)

	y, next := rnn.GRU{Units: n.Units}.Step(s.In("decoder"), nn.Concat(-1, token, context), state)
	y = nn.Dropout(s.In("output"), y, n.task.Dropout)
	return nn.Dense(s.In("output"), n.task.TargetVocabulary, y, context), nn.Reshape(weights, rows, positions), next
}
