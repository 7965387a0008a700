package speech

import (
	"context"
	"io"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/mel"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/pkg/errors"
)

// cutter cuts a recording into windows at its pauses, and leaves out what is not speech. It holds little more than one window.
type cutter struct {
	sound    Sound
	detector *detector
	longest  int  // the steps of a window
	isRaw    bool // cut wherever a window is full, and leave out nothing

	ahead window // has samples beyond its steps, which are those that have been judged
	err   error  // which has ended the reading
}

// next returns the next window. After the last it returns io.EOF, or the error that ended the reading.
func (c *cutter) next(ctx context.Context) (window, error) {
	for {
		if !c.isRaw {
			c.take(c.ahead.leadingPause())
		}
		switch end, isKnown := c.end(); {
		case ctx.Err() != nil:
			return window{}, errors.WithStack(ctx.Err())
		case !isKnown:
			c.judgeMore(ctx)
		case end == 0:
			return window{}, c.err
		case c.isRaw:
			return c.take(end), nil
		default:
			if w := c.take(end).trimmed(); len(w.steps) > 0 {
				return w, nil
			}
		}
	}
}

// end returns the steps of the next window, if enough has been judged to tell. A long pause ends one, because a model
// may stop at it or fill it with words, and so that live sound gets its text.
func (c *cutter) end() (steps int, isKnown bool) {
	judged := len(c.ahead.steps)
	isAll := c.err != nil && judged*stepSamples >= len(c.ahead.samples)
	if c.isRaw {
		return min(judged, c.longest), isAll || judged >= c.longest
	}
	for from, to := range c.ahead.runs(false) {
		if to-from >= max(c.longest/4, 2*margin) && from > 0 && from+margin <= c.longest {
			return from + margin, true
		}
	}
	if judged <= c.longest || !isAll && judged < c.longest+stepsPerSecond {
		return judged, isAll
	}
	return c.ahead.bestCut(c.longest/2, c.longest+1), true
}

func (c *cutter) take(steps int) window {
	w := c.ahead.part(0, steps)
	c.ahead = window{w.first + steps, c.ahead.steps[steps:], c.ahead.samples[len(w.samples):]}
	return w
}

// judgeMore adds a second of steps, or all that is left. What it reads does not depend on how the sound arrives.
func (c *cutter) judgeMore(ctx context.Context) {
	wanted, a, d := len(c.ahead.steps)+stepsPerSecond, &c.ahead, c.detector
	c.read(ctx, (wanted+lookahead)*stepSamples+mel.Span)
	for len(a.steps) < wanted && len(a.steps)*stepSamples < len(a.samples) {
		next := a.first + len(a.steps)
		for d.measured() < next+lookahead && (d.measured()-a.first)*stepSamples < len(a.samples) {
			d.measure(spanAt(a.samples, (d.measured()-a.first)*stepSamples))
		}
		a.steps = append(a.steps, step{d.isActive(next), d.loudness(next)})
	}
}

// spanAt returns the samples from an offset on. Near the end it takes the last ones, since zeros after a noise would be a click.
func spanAt(samples []float32, offset int) []float32 {
	if len(samples) < mel.Span {
		return slices.Concat(samples, make([]float32, mel.Span))
	}
	return samples[min(offset, len(samples)-mel.Span):]
}

// read brings the samples ahead to some number.
func (c *cutter) read(ctx context.Context, count int) {
	const patience = 100 // for reads that give nothing, as package bufio has
	samples := slices.Grow(c.ahead.samples, max(count-len(c.ahead.samples), 0))
	for empty := 0; c.err == nil && ctx.Err() == nil && len(samples) < count; empty++ {
		var n int
		if n, c.err = c.sound.Read(samples[len(samples):count]); n > 0 {
			empty = 0
		} else if c.err == nil && empty == patience {
			c.err = errors.WithStack(io.ErrNoProgress)
		}
		if !xslices.AreFinite(samples[len(samples):][:n]) {
			n, c.err = 0, errors.New("the sound has a sample that is not finite")
		}
		samples = samples[:len(samples)+n]
	}
	c.ahead.samples = samples
}
