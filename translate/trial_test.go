package translate_test

import (
	"errors"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/translate"
	"gorgonia.org/gorgonia"
)

// unsearchable is a network with a mistake in its Step that training would not notice.
type unsearchable struct {
	Mistake    string
	vocabulary int
}

func init() { translate.Register[unsearchable]("unsearchable", nil) }

func (u unsearchable) Network(task seq2seq.Task) (seq2seq.Network, error) {
	return unsearchable{u.Mistake, task.TargetVocabulary}, nil
}

func (unsearchable) Start(s *nn.Scope) (memory, state nn.Tree) {
	zeros := nn.Leaf(s.Zeros(nn.Dim(s.Input("source"), 0), 3))
	return zeros, zeros
}

func (u unsearchable) Step(s *nn.Scope, _ *gorgonia.Node, memory, state nn.Tree) (logits, alignments *gorgonia.Node, next nn.Tree) {
	h := nn.Dense(s.In("hidden"), 3, state.Leaf())
	switch u.Mistake {
	case "one scope for two layers":
		h = nn.Dense(s.In("hidden"), 3, h)
	case "a memory row for each hypothesis":
		h = nn.Concat(1, h, memory.Leaf())
	case "too many logits":
		u.vocabulary++
	case "reading the feed":
		s.Input("source")
	}
	return nn.Dense(s.In("output"), u.vocabulary, h), nil, state
}

func TestANetworkThatCannotBeSearchedIsRefusedBeforeTraining(t *testing.T) {
	options := translate.TrainOptions{OnStart: func(translate.Plan) error { return errors.New("training began") }}
	for mistake, want := range map[string][]string{
		"none":                             {"training began"},
		"one scope for two layers":         {"could not step", `both named "hidden/kernel"`},
		"a memory row for each hypothesis": {"2 hypotheses", "Concat"},
		"too many logits":                  {"the logits have the shape"},
		"reading the feed":                 {"could not step", `"source"`},
	} {
		t.Run(mistake, func(t *testing.T) {
			_, err := translate.Train(t.Context(), translate.Settings{Network: unsearchable{Mistake: mistake}}, tenPairs(t), nil, options)
			wantError(t, err, want...)
		})
	}
}
