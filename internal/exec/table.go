package exec

import (
	"math"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/kernel"
	"github.com/gorgoseq/gorgoseq/internal/op"
)

// maxTableRows is the largest vocabulary whose products with a kernel are all worked out beforehand.
const maxTableRows = 256

// noRow is the id of a row that a mask has zeroed.
const noRow = math.MinInt

// tabulated is rows in[0] of embedding·kernel, plus the bias in[1] if there is one.
type tabulated struct {
	embedding *Parameter
	kernel    region
}

// tabulateEmbeddings turns the product of a small embedding's rows with stored weights into a look-up.
func tabulateEmbeddings(outputs []*value) {
	order, _ := reachable(outputs)
	for _, v := range order {
		def, isProduct := v.def.(product)
		if !isProduct || v.Rank() != 2 || v.Size() == 0 || def.MatMul != (op.MatMul{}) || len(v.in) == 3 && v.in[2].Rank() != 1 {
			continue
		}
		parts := v.in[:1]
		if v.in[0].def == any(op.Concat{Axis: 1}) && len(v.in[0].in) > 0 {
			parts = v.in[0].in
		}
		embedding, ids := asEmbedded(parts[0])
		if embedding == nil {
			continue
		}
		width, weights := parts[0].Last(), v.in[1]
		top, isStored := storedRegion(apply(op.Slice{To: width}, weights))
		if !isStored {
			continue
		}
		sum := newValue(v.Type, tabulated{embedding, top}, append([]*value{ids}, v.in[2:]...)...)
		if len(parts) > 1 {
			rest := apply(op.Slice{From: width, To: weights.Lead()}, weights)
			sum = newValue(v.Type, def, apply(op.Concat{Axis: 1}, parts[1:]...), rest, sum)
		}
		v.become(sum)
	}
}

// asEmbedded reads v [..., width] as rows of a small embedding, moving what rearranged or masked
// the rows onto their ids [...]. The embedding is nil if v is anything else.
func asEmbedded(v *value) (embedding *Parameter, ids *value) {
	leading := v.Rank() - 1
	switch def := v.def.(type) {
	case op.Gather:
		if p, ok := v.in[0].def.(*Parameter); ok && p.typ.Rank() == 2 && p.typ.Lead() <= maxTableRows {
			return p, v.in[1]
		}
	case op.Reshape:
		if embedding, ids = asEmbedded(v.in[0]); embedding != nil && leading >= 0 && v.Last() == v.in[0].Last() {
			return embedding, reshape(ids, v.Shape[:leading]...)
		}
	case op.Transpose:
		if embedding, ids = asEmbedded(v.in[0]); embedding != nil && def.Order[leading] == leading {
			return embedding, apply(op.Transpose{Order: def.Order[:leading]}, ids)
		}
	case op.ReverseSequence:
		if embedding, ids = asEmbedded(v.in[0]); embedding != nil && leading >= 2 {
			return embedding, apply(def, ids, v.in[1])
		}
	case op.Where:
		mask := v.in[0]
		other, isFill := v.in[2].def.(op.Fill)
		masksRows := leading >= 0 && slices.Equal(mask.Shape, append(slices.Clone(v.Shape[:leading]), 1))
		if embedding, ids = asEmbedded(v.in[1]); embedding != nil && isFill && other.Value == 0 && masksRows && v.in[1].Equal(v.Type) {
			return embedding, apply(def, reshape(mask, ids.Shape...), ids, apply(&op.Constant{Of: op.ArrayOf([]int{noRow})}))
		}
	}
	return nil, nil
}

func lowerTabulated[T kernel.Float](c *compiler, v *value, def tabulated) {
	rows, columns, items := def.embedding.typ.Lead(), v.Last(), v.Lead()
	table, add := productTable[T](def), kernel.For[T]().Add
	var bias view
	if len(v.in) == 2 {
		bias = c.flat(v.in[1])
	} else {
		bias = c.fixed(make([]byte, byteSize(v.Shaped(columns))))
	}
	ids := c.flat(v.in[0])
	out := c.output(v)
	c.emitRows(out, items, v.Size(), func(f *frame, from, to int) {
		products, start := table.get(f), elements[T](f, bias.origin)[:columns]
		for i, id := range elements[int](f, ids.origin)[from:to] {
			dst := elements[T](f, out.origin)[(from+i)*columns:][:columns]
			if id == noRow {
				copy(dst, start)
				continue
			}
			op.CheckIndex("Gather", id, rows)
			add(dst, start, products[id*columns:][:columns])
		}
	}, byItem(ids, items), whole(bias))
}

// productTable returns embedding·kernel, which all plans share.
func productTable[T kernel.Float](def tabulated) *derived[[]T] {
	multiply := storedMultiplier[T](def.kernel)
	return shared(def.kernel.parameter, def, func() *derived[[]T] {
		rows, width, columns := def.embedding.typ.Lead(), def.embedding.typ.Last(), def.kernel.columns
		return &derived[[]T]{from: []*Parameter{def.embedding, def.kernel.parameter}, compute: func(f *frame, table []T) []T {
			if table == nil {
				table = kernel.Aligned[T](rows * columns)
			}
			multiply(f, kernel.Matrix[T]{Data: table, Rows: rows, Cols: columns, Stride: columns}, kernel.Matrix[T]{},
				kernel.Matrix[T]{Data: def.embedding.Read().Data.([]T), Rows: rows, Cols: width, Stride: width}, f.threads)
			return table
		}}
	})
}
