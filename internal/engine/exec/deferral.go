package exec

import (
	"context"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/engine/weights"
)

// Deferral asks a plan to leave a large output layer to the caller, who may need only a few of its logits.
type Deferral struct {
	// Output is the index of the plan's output that may be left unwritten.
	Output int

	// If it was, it is Inputs·Layer + Bias. Each run appends its rows to Inputs. Bias may be nil.
	Layer        *weights.Screened
	Inputs, Bias []float32
}

type deferralKey struct{}

// WithDeferral returns a context with which plans fill in d.
func WithDeferral(ctx context.Context, d *Deferral) context.Context {
	return context.WithValue(ctx, deferralKey{}, d)
}

func deferralOf(ctx context.Context) *Deferral {
	d, _ := ctx.Value(deferralKey{}).(*Deferral)
	return d
}

// unreadProducts returns the index of each output that is a product, if nothing else in the graph reads it.
func unreadProducts(outputs []*value) map[*value]int {
	_, uses := reachable(outputs)
	found := map[*value]int{}
	for i, v := range outputs {
		for is[op.Reshape](v) && uses[v] == 1 && v.Last() == v.in[0].Last() {
			v = v.in[0]
		}
		if is[product](v) && uses[v] == 1 {
			found[v] = i
		}
	}
	return found
}

// deferrable returns a multiplier that heeds a [Deferral], if the product v may be left to the caller. Otherwise it returns multiply.
func deferrable[T kernel.Float](c *compiler, v *value, def product, multiply multiplier[T]) multiplier[T] {
	output, isUnread := c.unread[v]
	r, isStored := storedRegion(v.in[1])
	hasFixedBias := len(v.in) == 2 || is[*weights.Parameter](v.in[2]) && v.in[2].Rank() == 1
	if r.Transposed = def.TransB; !isUnread || !isStored || !hasFixedBias || def.TransA {
		return multiply
	}
	layer := weights.ScreenedOf(r)
	if layer == nil {
		return multiply
	}
	return func(f *frame, c, init, a kernel.Matrix[T], run kernel.Run) {
		d := deferralOf(f.ctx)
		if d == nil || d.Output != output || run.Precision != kernel.Exact {
			multiply(f, c, init, a, run)
			return
		}
		d.Layer, d.Bias = layer, any(init.Data).([]float32)
		for i := range a.Rows {
			d.Inputs = append(d.Inputs, any(a.Data).([]float32)[i*a.Stride:][:a.Cols]...)
		}
	}
}
