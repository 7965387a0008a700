package train

import (
	"cmp"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/pkg/errors"
)

// ErrTooLarge is the cause of the error when training would need more memory than the machine, or its container, has.
var ErrTooLarge = op.ErrTooLarge

// Batches are cut by fixed numbers, not by the machine's memory, so that a run is the same everywhere.
const (
	// lengthOffset is added to each length in an example's cost, major × minor. The product stands
	// for attention, and the offset for what each position needs without it.
	lengthOffset = 16
	// smallCost is that of a batch too small to be worth cutting, such as 128 pairs of 29 tokens.
	smallCost = 1 << 18
	// maxPadding is how many times the cost of its examples a larger batch may cost once it is padded.
	maxPadding = 4
	// maxWorkspace is the most bytes that a batch of several examples may work in.
	maxWorkspace = 8 << 30
	// maxAdapterWorkspace is that for a store with a base, which is chosen to save memory.
	maxAdapterWorkspace = 1 << 30
)

// extent is the size of a batch, or of a part of one.
type extent struct {
	rows, major, minor float64
	unpadded           float64 // the total of the examples' own costs
}

func (e extent) with(lengths [2]int) extent {
	major, minor := float64(lengths[0])+lengthOffset, float64(lengths[1])+lengthOffset
	return extent{e.rows + 1, max(e.major, major), max(e.minor, minor), e.unpadded + major*minor}
}

func (e extent) mostlyPadding() bool {
	return e.rows*e.major*e.minor > max(smallCost, maxPadding*e.unpadded)
}

// parts cuts a batch that is mostly padding, such as one long example among short ones, into parts
// that are not. Any other batch is one part, in its own order.
func (b buckets) parts(batch []int) [][]int {
	var whole extent
	for _, example := range batch {
		whole = whole.with(b.lengths[example])
	}
	if !whole.mostlyPadding() {
		return [][]int{batch}
	}
	cost := func(example int) float64 { return extent{}.with(b.lengths[example]).unpadded }
	batch = slices.SortedStableFunc(slices.Values(batch), func(x, y int) int { return cmp.Compare(cost(x), cost(y)) })
	var parts [][]int
	var part extent
	from := 0
	for i, example := range batch {
		if part.with(b.lengths[example]).mostlyPadding() {
			parts, part, from = append(parts, batch[from:i]), extent{}, i
		}
		part = part.with(b.lengths[example])
	}
	return append(parts, batch[from:])
}

// cut divides an update's examples into batches and, if the loss is weighted, those that need it into parts.
func (b buckets) cut(examples []int, weighted bool) (parts [][]int) {
	if !weighted {
		return b.batches(examples)
	}
	for _, rows := range b.batches(examples) {
		parts = append(parts, b.parts(rows)...)
	}
	return parts
}

// readBatches returns this process's batches for the first of an epoch's remaining updates.
func (r *run) readBatches(updates [][]int, epoch int) ([]Batch, error) {
	if r.feeder != nil {
		batches, err := r.feeder.take(updates, epoch)
		for i := range batches {
			batches[i].State = r.carrier.stateOf(batches[i].Examples)
		}
		return batches, err
	}
	pending := r.buckets.cut(r.group.share(updates[0]), r.trainer.weighted)
	var batches []Batch
	for len(pending) > 0 {
		rows := pending[0]
		batch, err := readBatch(r.data, rows, epoch)
		if err != nil {
			return nil, err
		}
		batch.State = r.carrier.stateOf(batch.Examples)
		if half := len(rows) / 2; half > 0 && r.trainer.wantsHalving(batch) {
			pending = slices.Replace(pending, 0, 1, rows[:half], rows[half:])
		} else {
			batches, pending = append(batches, batch), pending[1:]
		}
	}
	return batches, nil
}

// wantsHalving reports whether a batch needs too much memory and may be cut in two. It ignores other errors,
// which come up again when the batch is computed.
func (t *Trainer) wantsHalving(batch Batch) bool {
	workspace, err := t.function.Workspace(t.call(batch))
	isLarge := workspace > maxWorkspace || workspace > maxAdapterWorkspace && t.store.BaseChecksum() != ""
	return t.weighted && (isLarge || errors.Is(err, ErrTooLarge))
}

// checkMemory refuses a batch's workspace if the machine cannot hold it beside the weights, all their copies
// and the rules' slots. It comes before the first gradient is allocated, and again before the slots are.
func (t *Trainer) checkMemory(workspace int64, rules rules) error {
	copies := int64(2 + t.otherCopies) // the weights, their gradients, and so on
	slots := rules.elements() * int64(t.store.Dtype().Size())
	return errors.Wrap(exec.CheckMemory(workspace+copies*t.trainedBytes+slots), "training")
}
