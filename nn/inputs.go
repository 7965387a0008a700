package nn

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// inputs is what a call feeds, and all that decides which plan it needs.
// A decoder makes one at every step, so reading it allocates little.
type inputs struct {
	feeds           Values          // by name
	tensors         []*tensor.Dense // the leaves, with no gaps in their memory
	training        bool
	checked, listed bool
	examples        int
	rows, capacity  int         // zero for exact shapes
	target          exec.Target // nil for the executor
}

func readInputs(call Call) (inputs, error) {
	names := make([]string, 0, len(call.Feed)+len(call.Trees))
	names = slices.AppendSeq(names, maps.Keys(call.Feed))
	names = slices.AppendSeq(names, maps.Keys(call.Trees))
	slices.Sort(names)
	in := inputs{training: call.Training, checked: call.Check, examples: len(call.Examples)}
	in.feeds = Values{names: names, children: make([]Values, len(names))}
	for i, name := range names {
		if i > 0 && name == names[i-1] {
			return in, errors.Errorf("%q is fed twice", name)
		}
		in.feeds.children[i] = call.Trees[name]
		if fed, isTensor := call.Feed[name]; isTensor {
			in.feeds.children[i] = Leaf(fed)
		}
	}
	in.tensors = in.feeds.Leaves()
	rest := in.tensors
	for i := range in.feeds.children {
		for range countLeaves(&in.feeds.children[i]) {
			plain, err := op.Plain(rest[0])
			if err != nil {
				return in, errors.Wrapf(err, "feed %q", names[i])
			}
			rest[0], rest = plain, rest[1:]
		}
	}
	return in, nil
}

// withCapacity asks for a plan that is traced for capacity rows and computes only the first of them, if the inputs allow one.
func (in inputs) withCapacity(rows, capacity int) inputs {
	fits := !in.checked && in.target == nil && rows > 0 && rows <= capacity && in.examples%rows == 0
	eachLeaf(&in.feeds, func(kind Kind, t *tensor.Dense) {
		isWholeRows := kind == KindRows && (t.Dims() == 0 || t.Shape()[0]%max(rows, 1) == 0)
		fits = fits && (kind == KindShared || isPool(kind, t.Dims()) || isWholeRows)
	})
	if fits {
		in.rows, in.capacity = rows, capacity
	}
	return in
}

func (in inputs) isLive(kind Kind, t op.Type) bool {
	return in.capacity > 0 && kind == KindRows && t.Rank() > 0
}

// isPool reports whether an input is a search's pool of cached keys and values: see [op.Cached].
func isPool(kind Kind, rank int) bool { return kind == KindCache && rank == 2 }

// tracedLead is the length of the first axis in the graph.
func (in inputs) tracedLead(kind Kind, t op.Type) int {
	if isPool(kind, t.Rank()) {
		return 1
	}
	if in.isLive(kind, t) {
		return t.Lead() / in.rows * in.capacity
	}
	return t.Lead()
}

func (in inputs) tracedType(kind Kind, t op.Type) op.Type {
	if t.Shape = slices.Clone(t.Shape); t.Rank() > 0 {
		t.Shape[0] = in.tracedLead(kind, t)
	}
	return t
}

// key encodes the inputs' structure and traced types, and the store's generation.
func (in inputs) key(generation uint64) string {
	key := binary.AppendUvarint(make([]byte, 0, 512), generation)
	for _, set := range [...]bool{in.training, in.checked, in.target != nil} {
		if set {
			key = append(key, 1)
		} else {
			key = append(key, 0)
		}
	}
	key = appendInts(key, in.capacity, in.tracedLead(KindRows, keyType.Shaped(in.examples)))
	return string(in.appendValues(key, &in.feeds))
}

func (in *inputs) appendValues(key []byte, n *Values) []byte {
	if n.isLeaf {
		t := op.DenseType(n.leaf)
		key = appendInts(key, 0, int(n.kind), int(t.Dtype.Kind()), t.Rank(), in.tracedLead(n.kind, t))
		return appendInts(key, t.Shape[min(t.Rank(), 1):]...)
	}
	key = appendInts(key, 1, len(n.children), len(n.names))
	for _, name := range n.names {
		key = append(appendInts(key, len(name)), name...)
	}
	for i := range n.children {
		key = in.appendValues(key, &n.children[i])
	}
	return key
}

func appendInts(key []byte, values ...int) []byte {
	for _, v := range values {
		key = binary.AppendUvarint(key, uint64(v))
	}
	return key
}
