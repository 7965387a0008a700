package search

import (
	"context"
	"math/bits"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/engine/rows"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// Decoding is one batch on its way through a [Predictor]. It is a [Stepper], for one goroutine.
type Decoding struct {
	predictor *Predictor
	left      *leftovers // nil once a search has finished
	threads   int
	width     int // rows per sentence
	positions int // of the source, or 0 if the feed has none
	capacity  int // sentences that the step is traced for, so that a batch shrinks without a new trace

	fillsGaps bool // see [FillGaps]

	memory, state          rowTree
	ids                    *tensor.Dense
	feed                   map[string]nn.Values
	result                 nn.Values // of the last run of the step's graph, whose memory the next one reuses
	joined                 nn.Values // of the last step that was run in parts
	resultRows, joinedRows int
}

// Step implements [Stepper].
func (d *Decoding) Step(ctx context.Context, ids []int) (p Prediction, err error) {
	defer op.Catch(&err)
	if d.left == nil {
		return Prediction{}, errors.New("the batch has already been searched; start another")
	}
	sentences := len(ids) / d.width
	if sentences == 0 || len(ids)%d.width != 0 {
		return Prediction{}, errors.Errorf("%d ids do not fill sentences of %d rows", len(ids), d.width)
	}
	if sentences > d.capacity {
		d.capacity = 1 << bits.Len(uint(sentences-1))
	}
	if d.ids == nil || d.ids.Shape()[0] != len(ids) {
		d.ids = nn.NewTensor(make([]int, len(ids)), len(ids))
	}
	copy(nn.Data[int](d.ids), ids)

	result, err := d.run(ctx, nn.List(nn.Leaf(d.ids), d.memory.input(sentences), d.state.input(len(ids)), d.state.links()), sentences)
	if err != nil {
		return Prediction{}, err
	}
	next := result.At(0).Leaves()
	for i, buffer := range d.state.leaves {
		buffer.Advance(next[i])
	}
	p.Logits = result.At(1).Leaf()
	if result.Len() > 2 {
		p.Alignments = result.At(2).Leaf()
	}
	return p, nil
}

// maxStepCells bounds a sentence's hypotheses times its source positions in one run of the step's
// graph. Attention may need a vector for each such pair, which is 1 GB for a beam of 1,024 on as many tokens.
const maxStepCells = 1 << 15

// run calls the step's graph. See feedStep for its input.
func (d *Decoding) run(ctx context.Context, input nn.Values, sentences int) (result nn.Values, err error) {
	if d.width > 1 && d.width*d.positions > maxStepCells {
		return d.runInParts(ctx, input, sentences)
	}
	d.feed[feedStep] = input
	isResized := d.resultRows != sentences*d.width
	if d.resultRows = sentences * d.width; isResized {
		d.result = d.left.result
	}
	d.result, err = d.predictor.step.Call(ctx, nn.Call{
		Trees: d.feed, Rows: sentences, Capacity: roundedCapacity(d.capacity, d.width*d.positions), Threads: d.threads, Into: d.result,
	})
	if err == nil && isResized {
		d.left.result = largerOf(d.result, d.left.result)
	}
	return d.result, err
}

// runInParts steps a few hypotheses of one sentence at a time. Rows do not affect each other, so the result is the same.
func (d *Decoding) runInParts(ctx context.Context, input nn.Values, sentences int) (nn.Values, error) {
	total, size := sentences*d.width, max(maxStepCells/d.positions, 1)
	for from, to := 0, 0; from < total; from = to {
		sentence := from / d.width
		to = min(from+size, (sentence+1)*d.width)
		d.feed[feedStep] = nn.List(rowRange(input.At(0), from, to), rowRange(input.At(1), sentence, sentence+1),
			rowRange(input.At(2), from, to), rowRange(input.At(3), from, to))
		part, err := d.predictor.step.Call(ctx, nn.Call{Trees: d.feed, Threads: d.threads, Into: d.result})
		if err != nil {
			return nn.Values{}, err
		}
		if d.result = part; d.joinedRows != total {
			d.joinedRows = total
			d.joined = roomFor(part, total, nn.Values{})
		}
		putRows(d.joined, from, part)
	}
	return d.joined, nil
}

// Keep implements [Stepper].
func (d *Decoding) Keep(kept []int, width int) (err error) {
	defer op.Catch(&err)
	if width < 1 || len(kept)%width != 0 {
		return errors.Errorf("%d rows do not fill sentences of %d rows", len(kept), width)
	}
	sentences := make([]int, len(kept)/width)
	for i := range sentences {
		sentences[i] = kept[i*width] / d.width
		strays := slices.ContainsFunc(kept[i*width:(i+1)*width], func(row int) bool { return row/d.width != sentences[i] })
		isInOrder := i == 0 || sentences[i] > sentences[i-1]
		if strays || !isInOrder && !d.fillsGaps {
			return errors.Errorf("the rows to keep, %v, mix or reorder sentences of %d rows", kept, d.width)
		}
	}
	for _, buffer := range d.state.leaves {
		buffer.Keep(kept, d.threads)
	}
	memory := d.memory.leaves
	if slices.ContainsFunc(memory, func(leaf rowHolder) bool { return leaf.(*rows.Buffer).Changes(sentences) }) { // a sentence has ended
		kernel.Parallel(d.threads, len(memory), func(i int) { memory[i].(*rows.Buffer).Compact(sentences) })
	}
	d.width = width
	return nil
}

// undo gives some rows back the state that they had before the step that was just taken.
func (d *Decoding) undo(selected func(row int) bool) {
	for _, leaf := range d.state.leaves {
		if buffer, ok := leaf.(*rows.Buffer); ok {
			buffer.Undo(selected)
		}
	}
}

// State returns a copy of the state of every row. Histories and caches have followed the rows that were kept.
func (d *Decoding) State() nn.Values { return d.state.values() }
