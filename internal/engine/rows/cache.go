package rows

import (
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"gorgonia.org/tensor"
)

// Cache holds the keys and values of all the steps so far. An entry names the one before it, and a row is only
// the number of its latest entry, so a beam is reordered without copying. Entries move only when the pool is full.
type Cache struct {
	pool, parents op.Array // [capacity, width] and [capacity, 1]
	used          int
	isNarrow      bool // an entry is held as an [op.Narrow]
	last, spare   []int

	poolHeader, parentsHeader *tensor.Dense
}

// NewCache starts from the entries [steps, rows, width]. If narrows, it holds float32 ones in half the room.
// It may take the pool of old, which is nil or no longer in use.
func NewCache(t *tensor.Dense, narrows bool, old *Cache) *Cache {
	a := arrayOf(t)
	if a.Rank() != 3 {
		op.Failf("a cache is [steps, rows, width], not %v", a.Type)
	}
	c := &Cache{pool: op.Array{Type: a.Shaped(0, a.Last())}, last: make([]int, a.Shape[1]), isNarrow: narrows && CanNarrow(a.Type)}
	if c.isNarrow {
		c.pool.Type = a.Shaped(0, a.Last()/2)
	}
	if old != nil && old.pool.Shaped(0, old.pool.Last()).Equal(c.pool.Type) {
		c.pool, c.parents, c.poolHeader, c.parentsHeader = old.pool, old.parents, old.poolHeader, old.parentsHeader
	}
	for row := range c.last {
		c.last[row] = -1
	}
	c.makeRoom(0)
	size := a.Shape[1] * a.Last()
	for step := range a.Shape[0] {
		c.add(op.Array{Type: a.Shaped(a.Shape[1:]...), Data: elements(a, step*size, (step+1)*size).Data})
	}
	return c
}

// CanNarrow reports whether a cache of a type can be held in half the room. A pool of such entries then has its dtype.
func CanNarrow(t op.Type) bool { return t.Dtype == tensor.Float32 }

// Input is the pool of entries. Its length is no part of a step's trace.
func (c *Cache) Input(rows int) *tensor.Dense {
	if len(c.last) != rows {
		op.Failf("the model holds a cache of %d rows where it is asked for %d", len(c.last), rows)
	}
	return c.poolHeader
}

// Links returns the other operands of [op.Cached].
func (c *Cache) Links() (parents, last *tensor.Dense) {
	return c.parentsHeader, op.ArrayOf(c.last, len(c.last)).Dense()
}

// Advance takes a step's entries [rows, width].
func (c *Cache) Advance(t *tensor.Dense) { c.add(arrayOf(t)) }

func (c *Cache) add(entries op.Array) {
	if c.used+len(c.last) > c.pool.Lead() {
		c.makeRoom(0)
	}
	if c.isNarrow {
		op.PutNarrow(c.pool.Data.([]float32)[c.used*c.pool.Last():], entries)
	} else {
		copyAt(c.pool, c.used*c.pool.Last(), entries)
	}
	for row, parent := range c.last {
		c.parents.Data.([]int)[c.used], c.last[row] = parent, c.used
		c.used++
	}
}

// spareSteps is how many steps a pool has room for at first, and at least after [Cache.makeRoom].
const spareSteps = 8

// makeRoom drops the entries of ended sentences and of hypotheses that have left the beam, and moves the others
// to the start. It grows the pool if that frees too little, so an entry is moved only a few times on average.
// It leaves room for so many coming entries, beside those of the next steps.
func (c *Cache) makeRoom(coming int) {
	before, live := *c, c.liveEntries()
	if wanted := len(live) + coming + max(spareSteps*len(c.last), len(live)/2, 1); wanted > c.pool.Lead() {
		c.allocate(wanted)
	}
	c.used = 0
	c.last = c.take(before, live)
}

// take copies the live entries of a cache after its own, and returns the new number of each row's latest.
func (c *Cache) take(from Cache, live []int) (last []int) {
	places, width := map[int]int{-1: -1}, c.pool.Last()
	for _, entry := range live { // a parent comes before its children
		copyAt(c.pool, c.used*width, elements(from.pool, entry*width, (entry+1)*width))
		places[entry], c.parents.Data.([]int)[c.used] = c.used, places[from.parents.Data.([]int)[entry]]
		c.used++
	}
	for _, entry := range from.last {
		last = append(last, places[entry])
	}
	return last
}

// liveEntries lists those that some row descends from, in order.
func (c *Cache) liveEntries() (live []int) {
	isLive := make([]bool, c.used)
	for _, entry := range c.last {
		for ; entry >= 0 && !isLive[entry]; entry = c.parents.Data.([]int)[entry] {
			isLive[entry], live = true, append(live, entry)
		}
	}
	slices.Sort(live)
	return live
}

// allocate replaces the pool by an empty one.
func (c *Cache) allocate(entries int) {
	t := c.pool.Shaped(entries, c.pool.Last())
	if err := exec.CheckMemory(int64(t.Size()) * int64(t.Dtype.Size())); err != nil {
		panic(err)
	}
	c.pool, c.parents = op.NewArray(t), op.ArrayOf(make([]int, entries), entries, 1)
	c.poolHeader, c.parentsHeader = c.pool.Dense(), c.parents.Dense()
}

// Keep makes row rows[i] the new row i.
func (c *Cache) Keep(rows []int, _ int) {
	kept := c.spare[:0]
	for _, row := range rows {
		op.CheckIndex("Keep", row, len(c.last))
		kept = append(kept, c.last[row])
	}
	c.last, c.spare = kept, c.last
}

// Value returns a copy of each row's entries: [steps, rows, width].
func (c *Cache) Value() *tensor.Dense {
	lineages, steps, width := make([][]int, len(c.last)), 0, c.pool.Last()
	for row, last := range c.last {
		lineages[row] = op.Lineage(nil, c.parents.Data.([]int), last)
		steps = len(lineages[row])
	}
	value := op.NewArray(c.pool.Shaped(steps, len(c.last), width))
	for row, lineage := range lineages {
		for step, entry := range lineage {
			copyAt(value, (step*len(c.last)+row)*width, elements(c.pool, entry*width, (entry+1)*width))
		}
	}
	if c.isNarrow {
		value = op.WidenEntries(value)
	}
	return value.Dense()
}
