package train

import (
	"context"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/nn"
)

// engine does the arithmetic of a [Trainer]'s update, on the host or on a device.
type engine interface {
	// addGradients adds a batch's gradients to those of the update, and returns the function's other results.
	addGradients(ctx context.Context, batch Batch, isFirst bool) (nn.Values, error)
	gradientNorm() (float64, error)
	// optimize changes the weights, the optimiser's state and the average.
	optimize(ctx context.Context, u update) error
	// sync brings them up to date on the host.
	sync() error
}

// hostEngine runs on the executor.
type hostEngine struct {
	*Trainer
	// total has the gradients of an update, and extra those of each batch after its first.
	total, extra nn.Values
}

func (h *hostEngine) addGradients(ctx context.Context, batch Batch, isFirst bool) (nn.Values, error) {
	workspace, err := h.function.Workspace(h.call(batch))
	if err == nil {
		err = h.checkMemory(workspace, h.rules)
	}
	if err != nil {
		return nn.Values{}, err
	}
	into := &h.extra
	if isFirst {
		into = &h.total
	}
	call := h.call(batch)
	call.Into = *into
	out, err := h.function.Call(exec.WithPrecision(ctx, h.options.Precision), call)
	if err != nil {
		return out, err
	}
	gradients := out.Field("gradients")
	var shapes [][]int
	for _, gradient := range gradients.Leaves() {
		shapes = append(shapes, slices.Clone(gradient.Shape()))
	}
	if err := h.adopt(gradients.Names(), shapes, workspace); err != nil {
		return out, err
	}
	if *into = gradients; !isFirst {
		h.parameters.add(h.gradients(), h.extra.Leaves())
	}
	return out, nil
}

// gradients are those of the summed loss of the update in progress.
func (h *hostEngine) gradients() values { return h.total.Leaves() }

func (h *hostEngine) gradientNorm() (float64, error) { return h.parameters.norm(h.gradients()), nil }

func (h *hostEngine) optimize(ctx context.Context, u update) error {
	ctx = exec.WithPrecision(context.WithoutCancel(ctx), h.options.Precision)
	return h.parameters.withWeights(func(weights values) error {
		h.ruleFailure = h.rules.apply(ctx, h.options, u, weights, h.gradients())
		if h.ruleFailure == nil && h.average != nil {
			h.parameters.blend(h.average, weights, u.averageDecay)
		}
		return h.ruleFailure
	})
}

func (*hostEngine) sync() error { return nil }
