package seq2seq

import (
	"fmt"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// TrainingHelper feeds given inputs, whatever the cell predicts: teacher forcing. Its sample is the
// index of the largest output.
type TrainingHelper struct {
	// Inputs is [batch, time, width] or, if TimeMajor, [time, batch, width].
	Inputs *gorgonia.Node
	// Lengths are integers [batch], none above the time. Nil means that every row is full.
	Lengths   *gorgonia.Node
	TimeMajor bool
}

// Start implements [Helper].
func (h TrainingHelper) Start(s *nn.Scope) Opening {
	inputs, lengths := h.timeMajor(h.Inputs), h.lengths(s)
	steps := nn.Dim(inputs, 0)
	lengths = nn.Assert(lengths, nn.LessEqual(lengths, nn.Scalar(lengths, float64(steps))),
		fmt.Sprintf("a length exceeds the %d steps of the helper's inputs", steps))
	return Opening{Finished: nn.LessEqual(lengths, nn.Scalar(lengths, 0)), Inputs: nn.Leaf(inputs)}
}

// Input implements [Helper].
func (TrainingHelper) Input(_ *nn.Scope, input, _ nn.Tree) *gorgonia.Node { return input.Leaf() }

// Sample implements [Helper].
func (h TrainingHelper) Sample(s *nn.Scope, t, output *gorgonia.Node, state nn.Tree) (sample, next nn.Tree, done *gorgonia.Node) {
	return nn.Leaf(nn.ArgMax(output)), state, h.done(s, t)
}

func (h TrainingHelper) done(s *nn.Scope, t *gorgonia.Node) *gorgonia.Node {
	return nn.LessEqual(h.lengths(s), nn.Add(t, nn.Scalar(t, 1)))
}

func (h TrainingHelper) timeMajor(sequence *gorgonia.Node) *gorgonia.Node {
	if sequence == nil || sequence.Dims() < 2 {
		nn.Failf("a training helper needs inputs with a batch axis and a time axis")
	}
	if h.TimeMajor {
		return sequence
	}
	return nn.SwapLeading(sequence)
}

func (h TrainingHelper) lengths(s *nn.Scope) *gorgonia.Node {
	batch, steps := nn.Dim(h.Inputs, 0), nn.Dim(h.Inputs, 1)
	if h.TimeMajor {
		batch, steps = steps, batch
	}
	if h.Lengths == nil {
		return s.Fill(tensor.Int, float64(steps), batch)
	}
	if h.Lengths.Dims() != 1 || nn.Dim(h.Lengths, 0) != batch {
		nn.Failf("inputs of %d rows need as many lengths, not the shape %v", batch, []int(h.Lengths.Shape()))
	}
	return nn.Cast(h.Lengths, tensor.Int)
}

// scheduledStart gives the helper a state for scheduled sampling: the rows that are fed back, and with what.
func (h TrainingHelper) scheduledStart(s *nn.Scope) Opening {
	opening := h.Start(s)
	shape := opening.Inputs.Leaf().Shape()[1:]
	opening.State = fedBack(s.Fill(tensor.Bool, 0, shape[0]), s.Fill(h.Inputs.Dtype(), 0, shape...))
	return opening
}

func fedBack(rows, values *gorgonia.Node) nn.Tree {
	return nn.Named(map[string]*gorgonia.Node{"rows": rows, "values": values})
}

func scheduledInput(given *gorgonia.Node, state nn.Tree) *gorgonia.Node {
	return nn.WhereRows(state.Get("rows"), state.Get("values"), given)
}

// coinFlips gives bools [batch] that each hold with a probability.
func coinFlips(s *nn.Scope, probability *gorgonia.Node, batch int) *gorgonia.Node {
	if probability == nil {
		nn.Failf("a scheduled helper needs a Probability")
	}
	return nn.Less(s.In("schedule").Uniform(batch), nn.Cast(probability, s.Dtype()))
}

// ScheduledEmbeddingHelper is scheduled sampling (Bengio et al., 2015). With some probability a row
// draws an id from softmax(output), and is next fed its embedding in place of the teacher's input.
// Its sample is that id, or -1.
type ScheduledEmbeddingHelper struct {
	Teacher TrainingHelper
	// Embedding is [vocabulary, width].
	Embedding *gorgonia.Node
	// Probability is a float scalar. Feed it to let it rise during training.
	Probability *gorgonia.Node
}

// Start implements [Helper].
func (h ScheduledEmbeddingHelper) Start(s *nn.Scope) Opening { return h.Teacher.scheduledStart(s) }

// Input implements [Helper].
func (ScheduledEmbeddingHelper) Input(_ *nn.Scope, input, state nn.Tree) *gorgonia.Node {
	return scheduledInput(input.Leaf(), state)
}

// Sample implements [Helper].
func (h ScheduledEmbeddingHelper) Sample(s *nn.Scope, t, output *gorgonia.Node, _ nn.Tree) (sample, next nn.Tree, done *gorgonia.Node) {
	rows, ids := coinFlips(s, h.Probability, nn.Dim(output, 0)), drawIDs(s, output)
	return nn.Leaf(nn.Where(rows, ids, nn.Scalar(ids, -1))), fedBack(rows, nn.Gather(h.Embedding, ids)), h.Teacher.done(s, t)
}

// ScheduledOutputHelper is scheduled sampling for real values. With some probability a row is next
// fed its own output in place of the teacher's input. Its sample is an int: 1 if so, and otherwise 0.
type ScheduledOutputHelper struct {
	Teacher TrainingHelper
	// Probability is a float scalar. Feed it to let it rise during training.
	Probability *gorgonia.Node
	// Auxiliary is optional, and is laid out like the teacher's inputs. Its row t is appended to
	// input t, wherever that comes from.
	Auxiliary *gorgonia.Node
	// Next, if set, turns an output into an input. Otherwise the two must be equally wide.
	Next func(s *nn.Scope, output *gorgonia.Node) *gorgonia.Node
}

// Start implements [Helper].
func (h ScheduledOutputHelper) Start(s *nn.Scope) Opening {
	opening := h.Teacher.scheduledStart(s)
	inputs := []nn.Tree{opening.Inputs}
	if h.Auxiliary != nil {
		inputs = append(inputs, nn.Leaf(h.Teacher.timeMajor(h.Auxiliary)))
	}
	opening.Inputs = nn.List(inputs...)
	return opening
}

// Input implements [Helper].
func (ScheduledOutputHelper) Input(_ *nn.Scope, input, state nn.Tree) *gorgonia.Node {
	parts := input.Leaves()
	parts[0] = scheduledInput(parts[0], state)
	return nn.Concat(-1, parts...)
}

// Sample implements [Helper].
func (h ScheduledOutputHelper) Sample(s *nn.Scope, t, output *gorgonia.Node, _ nn.Tree) (sample, next nn.Tree, done *gorgonia.Node) {
	rows := coinFlips(s, h.Probability, nn.Dim(output, 0))
	if h.Next != nil {
		output = h.Next(s, output)
	}
	return nn.Leaf(nn.Cast(rows, tensor.Int)), fedBack(rows, output), h.Teacher.done(s, t)
}
