package nn

import (
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Kind says how a leaf relates to the batch. It is never guessed from a shape.
type Kind int

const (
	// KindRows has one row per sequence: [batch, ...].
	KindRows Kind = iota
	// KindShared is the same for all sequences, such as a step counter.
	KindShared
	// KindHistory grows along its first axis: [steps, batch, ...]. A step appends to it with
	// Concat(0, history, entries). Inside a [Loop] or a search it is write-only: to compute anything
	// from it is an error, and its length there is not the number of steps so far.
	KindHistory
	// KindCache holds the keys and values of earlier steps: [steps, batch, 2·width]. Make one with [NewCache],
	// and give it to [Attention.Step] once in each step. A search adds to it in place, and reorders its rows
	// without copying them. A [Loop] copies it at each step, and so can differentiate it.
	KindCache
)

// Nest is a leaf, a list of nests, or named fields. It is immutable, and its zero value is the empty list.
type Nest[T any] struct {
	isLeaf   bool
	leaf     T
	kind     Kind
	children []Nest[T]
	names    []string // sorted; nil for a list
}

type (
	// Tree is nested nodes of any dtype, such as a cell's state.
	Tree = Nest[*gorgonia.Node]
	// Values is nested tensors: a Tree once it is computed.
	Values = Nest[*tensor.Dense]
)

// Leaf holds a value with one row per sequence.
func Leaf[T any](value T) Nest[T] { return LeafOf(KindRows, value) }

// LeafOf holds a value of any kind.
func LeafOf[T any](kind Kind, value T) Nest[T] {
	if kind < KindRows || kind > KindCache {
		Failf("%d is not a kind of leaf", kind)
	}
	return Nest[T]{isLeaf: true, leaf: value, kind: kind}
}

// List holds nests by position.
func List[T any](items ...Nest[T]) Nest[T] { return Nest[T]{children: slices.Clone(items)} }

// Fields holds nests by name, in sorted order.
func Fields[T any](fields map[string]Nest[T]) Nest[T] {
	n := Nest[T]{names: slices.Sorted(maps.Keys(fields))}
	for _, name := range n.names {
		n.children = append(n.children, fields[name])
	}
	return n
}

// Named is [Fields] whose every field is a [Leaf].
func Named[T any](leaves map[string]T) Nest[T] {
	fields := make(map[string]Nest[T], len(leaves))
	for name, value := range leaves {
		fields[name] = Leaf(value)
	}
	return Fields(fields)
}

// IsLeaf reports whether n is a single value.
func (n Nest[T]) IsLeaf() bool { return n.isLeaf }

// Leaf returns a leaf's value. It panics with an [*Error] on any other nest.
func (n Nest[T]) Leaf() T {
	if !n.isLeaf {
		Failf("the tree %v is not a leaf; read its parts with Get, Field or At", n)
	}
	return n.leaf
}

// Kind returns a leaf's kind.
func (n Nest[T]) Kind() Kind { return n.kind }

// Len counts the items or fields.
func (n Nest[T]) Len() int { return len(n.children) }

// At returns item i. It panics with an [*Error] if there is none.
func (n Nest[T]) At(i int) Nest[T] {
	if i < 0 || i >= len(n.children) {
		Failf("the tree %v has no item %d", n, i)
	}
	return n.children[i]
}

// Names lists the fields.
func (n Nest[T]) Names() []string { return slices.Clone(n.names) }

// Has reports whether there is a field of that name.
func (n Nest[T]) Has(name string) bool { return slices.Contains(n.names, name) }

// Field returns a field. It panics with an [*Error] if there is none.
func (n Nest[T]) Field(name string) Nest[T] {
	if n.isLeaf {
		Failf("the tree is a single leaf, and has no field %q", name)
	}
	i := slices.Index(n.names, name)
	if i < 0 {
		Failf("the tree %v has no field %q", n, name)
	}
	return n.children[i]
}

// Get is short for n.Field(name).Leaf().
func (n Nest[T]) Get(name string) T { return n.Field(name).Leaf() }

// With returns the fields of n with one replaced or added.
func (n Nest[T]) With(name string, value Nest[T]) Nest[T] {
	if n.isLeaf || len(n.names) != len(n.children) {
		Failf("the tree %v has no fields", n)
	}
	fields := map[string]Nest[T]{}
	for i, existing := range n.names {
		fields[existing] = n.children[i]
	}
	fields[name] = value
	return Fields(fields)
}

// All yields each leaf with its path: "1/c" is field c of item 1, and a lone leaf's path is empty.
func (n Nest[T]) All() iter.Seq2[string, Nest[T]] {
	return func(yield func(string, Nest[T]) bool) { n.walk("", yield) }
}

func (n Nest[T]) walk(path string, yield func(string, Nest[T]) bool) bool {
	if n.isLeaf {
		return yield(path, n)
	}
	for i, child := range n.children {
		if !child.walk(joinPath(path, n.label(i)), yield) {
			return false
		}
	}
	return true
}

func (n Nest[T]) label(i int) string {
	if n.names != nil {
		return n.names[i]
	}
	return strconv.Itoa(i)
}

// Leaves lists the values in the order of [Nest.All].
func (n Nest[T]) Leaves() []T {
	return appendLeaves(make([]T, 0, countLeaves(&n)), &n)
}

// These walk by pointer, since a decoder calls them at every step and a nest is slow to copy.

func countLeaves[T any](n *Nest[T]) (count int) {
	if n.isLeaf {
		return 1
	}
	for i := range n.children {
		count += countLeaves(&n.children[i])
	}
	return count
}

func appendLeaves[T any](leaves []T, n *Nest[T]) []T {
	if n.isLeaf {
		return append(leaves, n.leaf)
	}
	for i := range n.children {
		leaves = appendLeaves(leaves, &n.children[i])
	}
	return leaves
}

func eachLeaf[T any](n *Nest[T], visit func(Kind, T)) {
	if n.isLeaf {
		visit(n.kind, n.leaf)
	}
	for i := range n.children {
		eachLeaf(&n.children[i], visit)
	}
}

// String shows the structure, such as {c:rows h:rows}.
func (n Nest[T]) String() string {
	if n.isLeaf {
		return [...]string{"rows", "shared", "history", "cache"}[n.kind]
	}
	parts := make([]string, len(n.children))
	for i, child := range n.children {
		if parts[i] = child.String(); n.names != nil {
			parts[i] = n.names[i] + ":" + parts[i]
		}
	}
	if n.names != nil {
		return "{" + strings.Join(parts, " ") + "}"
	}
	return "[" + strings.Join(parts, " ") + "]"
}

// Map applies f to each leaf in order, keeping the structure and the kinds.
func Map[T, U any](n Nest[T], f func(Kind, T) U) Nest[U] {
	if n.isLeaf {
		return LeafOf(n.kind, f(n.kind, n.leaf))
	}
	out := Nest[U]{names: n.names, children: make([]Nest[U], len(n.children))}
	for i, child := range n.children {
		out.children[i] = Map(child, f)
	}
	return out
}

// Zip is [Map] over two nests. It panics with an [*Error] unless their structure and kinds agree.
func Zip[T, U, V any](a Nest[T], b Nest[U], f func(Kind, T, U) V) Nest[V] {
	if !sameStructure(&a, &b) {
		Failf("the trees %v and %v differ in structure", a, b)
	}
	others := b.Leaves()
	return Map(a, func(kind Kind, value T) V {
		other := others[0]
		others = others[1:]
		return f(kind, value, other)
	})
}

func sameStructure[T, U any](a *Nest[T], b *Nest[U]) bool {
	isSame := a.isLeaf == b.isLeaf && a.kind == b.kind && len(a.children) == len(b.children) && slices.Equal(a.names, b.names)
	for i := 0; isSame && i < len(a.children); i++ {
		isSame = sameStructure(&a.children[i], &b.children[i])
	}
	return isSame
}

// refill puts values, in order, into the structure of n.
func refill[T, U any](n Nest[T], values []U) Nest[U] {
	return Map(n, func(Kind, T) U {
		value := values[0]
		values = values[1:]
		return value
	})
}

func joinPath(prefix, name string) string {
	if prefix == "" || name == "" {
		return prefix + name
	}
	return prefix + "/" + name
}
