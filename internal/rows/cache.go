package rows

import (
	"github.com/gorgoseq/gorgoseq/internal/exec"
	"github.com/gorgoseq/gorgoseq/internal/op"
	"gorgonia.org/tensor"
)

// Cache holds the keys and values of all the steps so far. An entry is written once and never moves. It names
// the entry before it, and a row is only the number of its latest entry, so a beam is reordered without copying.
type Cache struct {
	pool, parents op.Array // [capacity, width] and [capacity, 1]
	used          int
	last, spare   []int

	poolHeader, parentsHeader *tensor.Dense
}

// NewCache starts from the entries [steps, rows, width].
func NewCache(t *tensor.Dense) *Cache {
	a := arrayOf(t)
	if a.Rank() != 3 {
		op.Failf("a cache is [steps, rows, width], not %v", a.Type)
	}
	c := &Cache{pool: op.Array{Type: a.Shaped(0, a.Last())}, last: make([]int, a.Shape[1])}
	for row := range c.last {
		c.last[row] = -1
	}
	c.reserve(1)
	size := a.Shape[1] * a.Last()
	for step := range a.Shape[0] {
		c.add(elements(a, step*size, (step+1)*size))
	}
	return c
}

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
	c.reserve(c.used + len(c.last))
	copyAt(c.pool, c.used*c.pool.Last(), entries)
	for row, parent := range c.last {
		c.parents.Data.([]int)[c.used], c.last[row] = parent, c.used
		c.used++
	}
}

// firstSteps is how many steps a pool first has room for. After those it doubles.
const firstSteps = 8

func (c *Cache) reserve(entries int) {
	if entries <= c.pool.Lead() {
		return
	}
	t := c.pool.Shaped(max(2*c.pool.Lead(), firstSteps*len(c.last), entries), c.pool.Last())
	if err := exec.CheckMemory(int64(t.Size()) * int64(t.Dtype.Size())); err != nil {
		panic(err)
	}
	pool, parents := op.NewArray(t), op.ArrayOf(make([]int, t.Lead()), t.Lead(), 1)
	if c.used > 0 {
		copyAt(pool, 0, c.pool)
		copyAt(parents, 0, c.parents)
	}
	c.pool, c.parents, c.poolHeader, c.parentsHeader = pool, parents, pool.Dense(), parents.Dense()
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
	return value.Dense()
}
