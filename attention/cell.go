package attention

import (
	"slices"
	"strconv"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// cell is a wrapper with its prepared memories.
type cell struct {
	settings Wrapper
	prepared nn.Tree
}

func (c cell) ZeroState(s *nn.Scope, rows int) nn.Tree {
	w, b := c.settings, c.beams(rows)
	var alignments, states, histories []nn.Tree
	width := 0
	for i, mechanism := range w.Mechanisms {
		values, prepared := c.memory(s, i)
		positions := nn.Dim(values, 1)
		state := b.mergeState(mechanism, mechanism.ZeroState(mechanismScope(s, i), prepared, b.hypotheses))
		first := nn.Leaf(s.Zeros(rows, positions))
		if state.Has(fieldAlignments) {
			first = state.Field(fieldAlignments)
		}
		alignments, states = append(alignments, first), append(states, state)
		if w.History {
			histories = append(histories, nn.LeafOf(nn.KindHistory, s.Zeros(0, rows, positions)))
		}
		if len(w.LayerUnits) > 0 {
			width += w.LayerUnits[i]
		} else {
			width += nn.Dim(values, 2)
		}
	}
	inner := w.Cell.ZeroState(s.In("inner"), rows)
	return wrapperState(inner, s.Zeros(rows, width), s.Fill(tensor.Int, 0), alignments, states, histories)
}

func (c cell) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	w, b := c.settings, c.beams(nn.Dim(x, 0))
	y, inner := w.Cell.Step(s.In("inner"), nn.Concat(-1, x, state.Get(fieldAttention)), state.Field(fieldCell))
	query := b.split(y)

	var parts []*gorgonia.Node
	var alignments, states, histories []nn.Tree
	for i, mechanism := range w.Mechanisms {
		values, prepared := c.memory(s, i)
		weights, next := mechanism.Align(mechanismScope(s, i), prepared, query, b.splitState(state.Field(fieldMechanisms).At(i)))
		if want := []int{b.sentences, b.hypotheses, nn.Dim(values, 1)}; !startsWith(weights, want...) || weights.Dims() != 3 {
			nn.Failf("%T.Align must return alignments [sentences, hypotheses, positions], here %v", mechanism, want)
		}
		part := b.merge(nn.MatMul(weights, values))
		if len(w.LayerUnits) > 0 {
			part = w.Activation.Apply(nn.Linear(s.In("attention_layer_"+strconv.Itoa(i)), w.LayerUnits[i], y, part))
		}
		weights = b.merge(weights)
		parts, alignments, states = append(parts, part), append(alignments, nn.Leaf(weights)), append(states, b.mergeState(mechanism, next))
		if w.History {
			history := nn.Concat(0, state.Field(fieldHistory).At(i).Leaf(), nn.ExpandDims(weights, 0))
			histories = append(histories, nn.LeafOf(nn.KindHistory, history))
		}
	}

	attention := nn.Dropout(s, nn.Concat(-1, parts...), w.Dropout)
	next := wrapperState(inner, attention, nn.Shift(state.Get(fieldTime), 1), alignments, states, histories)
	if w.OutputCell {
		return y, next
	}
	return attention, next
}

// memory returns mechanism i's values and what it prepared, usable by stock ops inside a loop.
func (c cell) memory(s *nn.Scope, i int) (*gorgonia.Node, nn.Tree) {
	memory := s.CaptureTree(c.prepared.At(i))
	return memory.Get("values"), memory.Field("mechanism")
}

func wrapperState(inner nn.Tree, attention, time *gorgonia.Node, alignments, states, histories []nn.Tree) nn.Tree {
	fields := map[string]nn.Tree{
		fieldCell:       inner,
		fieldAttention:  nn.Leaf(attention),
		fieldTime:       nn.LeafOf(nn.KindShared, time),
		fieldAlignments: nn.List(alignments...),
		fieldMechanisms: nn.List(states...),
	}
	if histories != nil {
		fields[fieldHistory] = nn.List(histories...)
	}
	return nn.Fields(fields)
}

// beams converts between a cell's [rows, ...] and a mechanism's [sentences, hypotheses, ...].
type beams struct{ sentences, hypotheses int }

func (c cell) beams(rows int) beams {
	c.settings.check()
	if c.prepared.Len() != len(c.settings.Mechanisms) || !c.prepared.At(0).Has("values") {
		nn.Failf("Over needs what the same wrapper's Prepare returned, not %v", c.prepared)
	}
	b := beams{sentences: nn.Dim(c.prepared.At(0).Get("values"), 0), hypotheses: 1}
	if b.sentences > 0 {
		b.hypotheses = rows / b.sentences
	}
	if b.sentences*b.hypotheses != rows {
		nn.Failf("a batch of %d rows is not a multiple of the memory's %d sentences", rows, b.sentences)
	}
	return b
}

func (b beams) split(x *gorgonia.Node) *gorgonia.Node {
	return nn.Reshape(x, append([]int{b.sentences, b.hypotheses}, x.Shape()[1:]...)...)
}

func (b beams) merge(x *gorgonia.Node) *gorgonia.Node {
	return nn.Reshape(x, append([]int{b.sentences * b.hypotheses}, x.Shape()[2:]...)...)
}

func (b beams) splitState(state nn.Tree) nn.Tree {
	return nn.Map(state, func(kind nn.Kind, leaf *gorgonia.Node) *gorgonia.Node {
		if kind != nn.KindRows {
			return leaf
		}
		return b.split(leaf)
	})
}

func (b beams) mergeState(owner Mechanism, state nn.Tree) nn.Tree {
	return nn.Map(state, func(kind nn.Kind, leaf *gorgonia.Node) *gorgonia.Node {
		if kind != nn.KindRows {
			return leaf
		}
		if !startsWith(leaf, b.sentences, b.hypotheses) {
			nn.Failf("the state of %T must have leaves [sentences, hypotheses, ...], here [%d %d ...]", owner, b.sentences, b.hypotheses)
		}
		return b.merge(leaf)
	})
}

// startsWith reports whether x is a node whose leading dimensions are these.
func startsWith(x *gorgonia.Node, leading ...int) bool {
	return x != nil && len(x.Shape()) >= len(leading) && slices.Equal([]int(x.Shape())[:len(leading)], leading)
}
