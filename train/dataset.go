package train

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
)

// Dataset is the examples that [Fit] trains on, numbered from 0.
type Dataset interface {
	// Len counts the examples.
	Len() int
	// Lengths places an example among those of similar size, which share a batch. Examples are sorted
	// by major and then minor: for translation, the target's length and the source's.
	// A batch that would be mostly padding is computed in parts. Where size does not matter, return zeros.
	Lengths(example int) (major, minor int)
	// Feed returns the tensors for a batch, with one row for each example in the order given.
	// They may vary with the epoch, which counts from 1. For a run to resume exactly, and to be the same
	// on any number of processes, a row must depend on nothing but its example and the epoch.
	Feed(examples []int, epoch int) (nn.Feed, error)
}

// buckets cuts a dataset into the examples of each update.
type buckets struct {
	lengths [][2]int
	size    int // examples per update
	seed    uint64
	inOrder bool
}

func newBuckets(data Dataset, size int, seed uint64) buckets {
	b := buckets{lengths: make([][2]int, data.Len()), size: size, seed: seed}
	for i := range b.lengths {
		b.lengths[i][0], b.lengths[i][1] = data.Lengths(i)
	}
	return b
}

// count is the number of updates in an epoch.
func (b buckets) count() int { return (len(b.lengths)-1)/b.size + 1 }

// epoch lists the examples of each update. Only ties and the order of the updates are random,
// so every epoch has the same shapes.
func (b buckets) epoch(number int) [][]int {
	order := make([]int, len(b.lengths))
	for i := range order {
		order[i] = i
	}
	if b.inOrder {
		return slices.Collect(slices.Chunk(order, b.size))
	}
	random := rand.New(rand.NewPCG(op.Mix(b.seed, 1), op.Mix(b.seed, uint64(number))))
	shuffled := random.Perm(len(b.lengths))
	slices.SortFunc(order, func(i, j int) int {
		x, y := b.lengths[i], b.lengths[j]
		return cmp.Or(cmp.Compare(x[0], y[0]), cmp.Compare(x[1], y[1]), cmp.Compare(shuffled[i], shuffled[j]))
	})
	updates := slices.Collect(slices.Chunk(order, b.size))
	random.Shuffle(len(updates), func(i, j int) { updates[i], updates[j] = updates[j], updates[i] })
	return updates
}

// fingerprint changes with any example's lengths.
func (b buckets) fingerprint() uint64 {
	var key uint64
	for _, lengths := range b.lengths {
		key = op.Mix(op.Mix(key, uint64(lengths[0])), uint64(lengths[1]))
	}
	return key
}

func readBatch(data Dataset, examples []int, epoch int) (Batch, error) {
	batch := Batch{Examples: make([]int64, len(examples))}
	for i, example := range examples {
		batch.Examples[i] = int64(example)
	}
	var err error
	batch.Feed, err = data.Feed(examples, epoch)
	return batch, errors.Wrap(err, "reading a batch")
}
