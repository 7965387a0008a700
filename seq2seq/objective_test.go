package seq2seq_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"gorgonia.org/gorgonia"
)

var task = seq2seq.Task{SourceVocabulary: vocabulary, TargetVocabulary: vocabulary, Start: start, End: stop, Unknown: 3}

func networkOf(t *testing.T, a seq2seq.Architecture) seq2seq.Network {
	t.Helper()
	network, err := a.Network(task)
	if err != nil {
		t.Fatal(err)
	}
	return network
}

// lossAndGradients returns the summed loss, its weight, and then every gradient, as in training.
func lossAndGradients(t *testing.T, store *nn.Store, o seq2seq.Objective, feed nn.Feed) (all []float64) {
	t.Helper()
	values, err := nn.NewFunction(store, func(s *nn.Scope) nn.Tree {
		sum, weight := o.Loss(s)
		return nn.List(nn.Leaf(sum), nn.Leaf(weight), nn.Gradients(sum, s.Parameters()))
	}).Call(t.Context(), nn.Call{Feed: feed, Training: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, leaf := range values.Leaves() {
		all = append(all, nn.Float64s(leaf)...)
	}
	return all
}

// stepped hides a network's Teach.
type stepped struct{ seq2seq.Network }

func TestSteppingInALoopTrainsAsTeachingDoes(t *testing.T) {
	pairs := append(reversals(4), seq2seq.Pair{Source: []int{3}})
	for name, model := range allModels() {
		store, o := nn.NewStore(nn.StoreOptions{Float64: true}), seq2seq.Objective{Start: start, End: end, LabelSmoothing: 0.1}
		o.Network = networkOf(t, model)
		want := lossAndGradients(t, store, o, o.Feed(pairs))
		o.Network = stepped{o.Network}
		if got := lossAndGradients(t, store, o, o.Feed(pairs)); !near(got, want, 1e-10) {
			t.Errorf("%s: the loss and its weight are %v, want %v, or the gradients differ", name, got[:2], want[:2])
		}
	}
}

// repeating favours a repeat of the previous token, and reads the sum of the memory.
type repeating struct{ Bonus float64 }

func init() { seq2seq.RegisterOutput[repeating]("repeating") }

func (o repeating) Logits(s *nn.Scope, r seq2seq.Readout) *gorgonia.Node {
	memory := nn.Sum(nn.WhereRows(r.Mask, r.Memory, nn.Scalar(r.Memory, 0)), 1)
	return nn.Add(nn.Dense(s, r.Vocabulary, r.Output, memory), nn.Scale(nn.OneHot(r.Previous, r.Vocabulary, s.Dtype()), o.Bonus))
}

func savedAndLoaded(t *testing.T, model seq2seq.Model) (loaded seq2seq.Model) {
	t.Helper()
	data, err := json.Marshal(model)
	if err == nil {
		err = json.Unmarshal(data, &loaded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestARegisteredOutputLayerIsSaved(t *testing.T) {
	model := lstmModel()
	model.Output = repeating{Bonus: 2}
	if loaded := savedAndLoaded(t, model); !reflect.DeepEqual(loaded, model) {
		t.Errorf("got %+v, want %+v", loaded, model)
	}
}

func TestAnyOtherOutputLayerMustBeSetAgain(t *testing.T) {
	m := fit(t, allModels()["copying"], nn.StoreOptions{}, 1, 1)
	want, _ := m.loss(t, reversals(3)...)
	m.model = savedAndLoaded(t, savedAndLoaded(t, m.model))
	_, err := m.model.Predictor(m.store).Search(t.Context(), seq2seq.SourceFeed([][]int{{2}}), []seq2seq.Sentence{{Limit: 3}},
		seq2seq.SearchOptions{Start: start, End: end})
	if err == nil || !strings.Contains(err.Error(), "copyingOutput, was not saved") {
		t.Errorf("the loaded model gave the error %v", err)
	}
	m.model.Output = copyingOutput{}
	if got, _ := m.loss(t, reversals(3)...); got != want {
		t.Errorf("with its layer again, the loss is %v, want %v", got, want)
	}
}
