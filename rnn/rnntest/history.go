package rnntest

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// checkHistories finds a cell that uses the length of a history. A loop refuses a cell that reads
// the entries, but a length is a Go int, and leaves no trace in the graph.
func checkHistories(s *subject) error {
	longer := *s
	longer.cell = longerHistories{s.cell}
	longer.function = nn.NewFunction(s.store, longer.build)
	usual, err := s.run(s.sequences(steps, allRows...))
	if err != nil || !hasHistory(usual.state) {
		return err
	}
	changed, err := longer.run(s.sequences(steps, allRows...))
	if err != nil {
		return errors.Wrap(err, "with longer histories")
	}
	parts := changed.parts()
	for i, p := range usual.parts() {
		if _, _, differ := firstDifference(p.values, parts[i].values); differ {
			return errors.Errorf("%s depends on the length of a history, which a step cannot know; count steps in a leaf of nn.KindShared", p.name)
		}
	}
	return nil
}

func hasHistory(state nn.Values) bool {
	return slices.Contains(nn.Map(state, func(kind nn.Kind, _ *tensor.Dense) nn.Kind { return kind }).Leaves(), nn.KindHistory)
}

// longerHistories shows a cell histories with one more entry, and drops what it appends.
type longerHistories struct{ rnn.Cell }

func (c longerHistories) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	y, next := c.Cell.Step(s, x, nn.Map(state, func(kind nn.Kind, n *gorgonia.Node) *gorgonia.Node {
		if kind == nn.KindHistory {
			return nn.Concat(0, n, n)
		}
		return n
	}))
	return y, nn.Zip(state, next, func(kind nn.Kind, before, after *gorgonia.Node) *gorgonia.Node {
		if kind == nn.KindHistory {
			return before
		}
		return after
	})
}
