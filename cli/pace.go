package cli

import (
	"math"
	"time"
)

// paceMemory is the age at which an update counts 1/e times as much as the latest one.
const paceMemory = 15 * time.Second

// pace is the recent speed of training. Its fields are sums in which older updates fade.
type pace struct{ seconds, updates, tokens float64 }

// add counts one update.
func (p *pace) add(took time.Duration, tokens float64) {
	seconds := max(took.Seconds(), 1e-9)
	kept := math.Exp(-seconds / paceMemory.Seconds())
	share := (1 - kept) * paceMemory.Seconds() / seconds // the start of a long update has faded already
	*p = pace{p.seconds*kept + seconds*share, p.updates*kept + share, p.tokens*kept + tokens*share}
}

func (p *pace) tokensPerSecond() float64 { return p.tokens / p.seconds }

// timeFor estimates the time of more updates, in whole seconds.
func (p *pace) timeFor(updates int) time.Duration {
	const longest = math.MaxInt64 / time.Second
	return time.Duration(min(p.seconds/p.updates*float64(updates), float64(longest))) * time.Second
}

// rationer keeps a job that grows with the run, such as drawing all its epochs, to a twentieth of the time.
type rationer struct {
	next time.Time
}

// do runs the job, unless it ran too recently.
func (r *rationer) do(job func() error) error {
	began := time.Now()
	if began.Before(r.next) {
		return nil
	}
	err := job()
	r.next = began.Add(20 * time.Since(began))
	return err
}
