package hlo

import (
	"reflect"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

// lowering writes what the op's Eval computes.
type lowering func(b *builder, def op.Def, out op.Type, in []value) value

// ops has a lowering for every op that leaves the executor's passes, though some only refuse.
var ops = map[reflect.Type]lowering{}

func define[D op.Def](lower func(b *builder, def D, out op.Type, in []value) value) {
	ops[reflect.TypeFor[D]()] = func(b *builder, def op.Def, out op.Type, in []value) value { return lower(b, def.(D), out, in) }
}

func refuse[D op.Def](reason string) {
	define(func(b *builder, def D, _ op.Type, _ []value) value { panic(b.refusal(op.Name(def), reason)) })
}

func (b *builder) refusal(name, reason string) error {
	return op.Locate(errors.Errorf("%s cannot run on a device, because %s", name, reason), b.origin.Describe())
}

func init() {
	define(func(b *builder, def op.Fill, out op.Type, _ []value) value { return b.fill(out, def.Value) })
	define(func(b *builder, def *op.Constant, out op.Type, _ []value) value {
		return b.value(b.region.ConstantFromFlatAndDimensions(def.Of.Data, out.Shape...))
	})
	define(noise)

	define(func(_ *builder, _ op.Reshape, out op.Type, in []value) value { return in[0].reshape(out.Shape...) })
	define(func(_ *builder, _ op.Broadcast, out op.Type, in []value) value { return in[0].broadcast(out.Shape...) })
	define(func(_ *builder, def op.Transpose, _ op.Type, in []value) value { return in[0].transpose(def.Order...) })
	define(func(_ *builder, s op.Slice, _ op.Type, in []value) value { return in[0].slice(s.Axis, s.From, s.To) })
	define(func(_ *builder, def op.Concat, _ op.Type, in []value) value { return concat(def.Axis, in...) })

	define(func(_ *builder, def op.Unary, _ op.Type, in []value) value { return unaries[def](in[0]) })
	define(func(_ *builder, def op.Binary, _ op.Type, in []value) value { return binaries[def](in[0], in[1]) })
	define(func(_ *builder, def op.Compare, _ op.Type, in []value) value { return comparisons[def](in[0], in[1]) })
	define(func(_ *builder, _ op.Where, _ op.Type, in []value) value { return where(in[0], in[1], in[2]) })
	define(func(_ *builder, _ op.Cast, out op.Type, in []value) value { return in[0].cast(Dtype(out)) })
	define(func(b *builder, def op.Assert, _ op.Type, in []value) value {
		b.check(in[1], def.Message)
		return in[0]
	})

	define(func(_ *builder, def op.Sum, _ op.Type, in []value) value { return in[0].sum(def.Axis) })
	define(func(_ *builder, def op.Largest, _ op.Type, in []value) value { return largest(in[0], def.Axis) })
	define(func(_ *builder, _ op.Softmax, _ op.Type, in []value) value { return softmax(in[0]) })
	define(argMax)
	define(cumsum)
	define(logSumExp)
	define(crossEntropy)
	define(crossEntropyGrad)
	define(normalize)
	define(normalizeGrad)

	define(gather)
	define(scatterAdd)
	define(takeAlong)
	define(addAlong)
	define(reverseSequence)

	define(func(_ *builder, def op.MatMul, _ op.Type, in []value) value { return in[0].matMul(def, in[1]) })
	define(attention)
	define(attentionGrad)
	define(scan)
	define(logCumSumExp)
	define(depthwise)
	define(depthwiseGrad)
	define(linearAttention)
	define(linearAttentionGrad)

	refuse[*op.Func]("Go code computes it")
	refuse[op.Cached]("only Attention.Step may read a cache")
	refuse[op.CachedAttention]("it belongs to a search")
	refuse[op.Narrow]("it belongs to a search")
	refuse[op.NarrowValues]("it belongs to a search")
}

// Apply implements [exec.Backend].
func (b *builder) Apply(def op.Def, out op.Type, origin op.Origin, in ...value) value {
	b.origin = origin
	lower, ok := ops[reflect.TypeOf(def)]
	switch {
	case !ok:
		panic(b.refusal(op.Name(def), "it has no lowering"))
	case out.Dtype == tensor.String:
		panic(b.refusal(op.Name(def), holdsStrings))
	case out.Size() == 0:
		return b.fill(out, 0)
	}
	return lower(b, def, out, in)
}

const holdsStrings = "it holds strings"
