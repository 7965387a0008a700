package serve

import (
	"context"
	"sync/atomic"

	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// group is inputs with one recipe, from any number of requests, that share a call of the model.
type group []item

// translate returns a result for each item. If the whole call fails, as when one input makes the
// network give NaN, each is tried alone, so that only those at fault get the error.
func (g group) translate() []translate.Result {
	results, err := g.call()
	if err == nil {
		return results
	}
	if len(g) == 1 {
		return []translate.Result{{Input: g[0].input, Line: g[0].input.Line, Err: err}}
	}
	for i := range g {
		results = append(results, g[i:i+1].translate()...)
	}
	return results
}

// call runs the model until it has finished or every client has left.
func (g group) call() (results []translate.Result, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	inputs, allLeft := make([]translate.Input, len(g)), true
	var left atomic.Int64
	for i, it := range g {
		inputs[i], allLeft = it.input, allLeft && it.job.ctx.Err() != nil
		defer context.AfterFunc(it.job.ctx, func() {
			if left.Add(1) == int64(len(g)) {
				cancel()
			}
		})()
	}
	if allLeft {
		cancel() // now, where AfterFunc would do it once the work had begun
	}

	// A worker is outside net/http's own recovery, so a panic in a custom part would end the process.
	defer func() {
		if cause := recover(); cause != nil {
			results, err = nil, errors.Errorf("the translation panicked: %v", cause)
		}
	}()
	r := g[0].job.recipe
	return r.served.models.TranslateInputs(ctx, inputs, r.search.over(r.served.options))
}
