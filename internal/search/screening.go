package search

import (
	"context"
	"math"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/pkg/errors"
)

// A search wants only a row's best few logits, and the sum of their exponentials. So it takes a large output layer over
// from the step's plan, and has a [kernel.Screen] compute just those. Whether a row is screened depends on that row alone.

const (
	// spareLogits is how many more are made exact than a row is ranked to, since a ban may take some.
	spareLogits = 4
	// largestScreenedGain bounds renormalising, which magnifies the error of the sum by its exponential.
	largestScreenedGain = 1
)

// deferring returns the context for a step, with which it may leave its output layer in s.deferral.
func (s *Search) deferring(ctx context.Context) context.Context {
	d, isOwn := s.model.(*Decoding)
	if s.deferral.Layer = nil; !isOwn || !d.predictor.screens() || !slices.ContainsFunc(s.beams, func(b *beam) bool { return !b.options.samples() }) {
		return ctx
	}
	s.deferral.Output, s.deferral.Inputs = len(d.state.leaves), s.deferral.Inputs[:0]
	return exec.WithDeferral(ctx, &s.deferral)
}

// needsAllLogits reports whether a row's ranking may read or favour one that is not among its best.
func (b *beam) needsAllLogits(row int) bool {
	o := b.options
	_, isListed := choicesOf(b.constraint(row))
	rewardsRepeats := o.RepetitionPenalty > 0 && o.RepetitionPenalty < 1
	return o.samples() || isListed || rewardsRepeats || b.probes(row)
}

// chooseScreened is choose for logits that are still to be computed. A row whose choices do not all lie among
// its exact logits is ranked again from all of them.
func (r *ranking) chooseScreened(ctx context.Context, screen *kernel.Screen, logits []float32, s *Search) error {
	d, run := &s.deferral, kernel.Run{Threads: s.options.Threads, Done: ctx.Done()}
	matrix := func(data []float32, rows int) kernel.Matrix[float32] {
		width := len(data) / r.rows
		return kernel.Matrix[float32]{Data: data, Rows: rows, Cols: width, Stride: width}
	}
	isScreened := make([]bool, r.rows)
	for row := range isScreened {
		b, own := s.beamOf(row)
		isScreened[row] = !b.needsAllLogits(own)
	}
	if slices.Contains(isScreened, true) {
		if screen.Estimate(matrix(logits, r.rows), matrix(d.Inputs, r.rows), d.Bias, run); run.Stopped() {
			return errors.WithStack(ctx.Err())
		}
		kernel.Parallel(run.Threads, r.rows, func(row int) {
			isScreened[row] = isScreened[row] && r.chooseAboveCeiling(screen, rowOf(logits, row, r.rows), s, row)
		})
	}

	var rest []int
	for row := range r.rows {
		if !isScreened[row] {
			copy(rowOf(d.Inputs, len(rest), r.rows), rowOf(d.Inputs, row, r.rows))
			rest = append(rest, row)
		}
	}
	exact := matrix(logits, len(rest))
	screen.Exact(exact, kernel.Matrix[float32]{Data: d.Bias, Rows: exact.Rows, Cols: exact.Cols}, matrix(d.Inputs, len(rest)), run)
	if run.Stopped() {
		return errors.WithStack(ctx.Err())
	}
	kernel.Parallel(run.Threads, len(rest), func(i int) { chooseRow(r, rowOf(logits, i, r.rows), s, rest[i]) })
	return nil
}

// chooseAboveCeiling ranks a row of estimates, and reports whether the exact logits would have given the same choices.
func (r *ranking) chooseAboveCeiling(screen *kernel.Screen, logits []float32, s *Search, row int) bool {
	b, _ := s.beamOf(row)
	ceiling, ok := screen.Refine(logits, rowOf(s.deferral.Inputs, row, r.rows), s.deferral.Bias, b.options.depth()+spareLogits)
	if !ok {
		return false
	}
	chooseRow(r, logits, s, row)
	last, _ := r.at(row, b.options.depth()-1)
	return logits[last] >= ceiling && math.Abs(r.gain(row, 0)) <= largestScreenedGain
}
