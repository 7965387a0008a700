package exec

import (
	"context"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/pkg/errors"
)

const bf16 = "bf16"

// CheckPrecision refuses a precision that is unknown, or in which a named device cannot train.
func CheckPrecision(name, device string) error {
	switch {
	case name == "" || name == "float32":
		return nil
	case name != bf16:
		return errors.Errorf("precision must be float32 or bf16, not %q", name)
	case device != "":
		return errors.New("a device trains in the precision float32, not bf16")
	}
	return nil
}

// FastestPrecision names the precision in which the processor, or a named device, is known to train fastest.
func FastestPrecision(device string) string {
	if device == "" && kernel.HasBF16() {
		return bf16
	}
	return "float32"
}

type precisionKey struct{}

// WithPrecision returns a context with which, for "bf16", a plan rounds the operands of its matrix products
// to bfloat16. Attention over short rows, stacks of small matrices and tables of embeddings stay in float32. So does
// everything on a processor that is no faster in bfloat16.
func WithPrecision(ctx context.Context, name string) context.Context {
	if name != bf16 || ctx == nil || !kernel.OffersBF16() {
		return ctx
	}
	return context.WithValue(ctx, precisionKey{}, kernel.BF16)
}

func precisionOf(ctx context.Context) kernel.Precision {
	precision, _ := ctx.Value(precisionKey{}).(kernel.Precision)
	return precision
}
