package nn

import (
	"slices"
	"sync"
	"sync/atomic"
)

// These bound a function's cache. An epoch of a typical corpus has a few hundred batch shapes.
// Inference has fewer, and its plans would soon outweigh a small model.
const (
	maxTrainingPlans  = 512
	maxInferencePlans = 160
)

// planCache drops the plan that has gone unused for longest. A hit takes no lock.
type planCache struct {
	entries sync.Map // key → *cacheEntry
	clock   atomic.Uint64

	mu        sync.Mutex
	size      int
	traces    int
	fallbacks []string
	scalarOps []string
}

type cacheEntry struct {
	compiled
	used atomic.Uint64
}

func (c *planCache) get(key string, limit int, compile func() (compiled, error)) (compiled, error) {
	if entry, ok := c.find(key); ok {
		return entry, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry, ok := c.find(key); ok {
		return entry, nil
	}
	c.traces++
	result, err := compile()
	if err != nil {
		return compiled{}, err
	}
	if result.plan != nil {
		c.fallbacks = slices.Compact(slices.Sorted(slices.Values(append(c.fallbacks, result.plan.Fallbacks()...))))
		c.scalarOps = slices.Compact(slices.Sorted(slices.Values(append(c.scalarOps, result.plan.ScalarOps()...))))
	}
	if c.size >= limit {
		c.evict()
	}
	entry := &cacheEntry{compiled: result}
	entry.used.Store(c.clock.Add(1))
	c.entries.Store(key, entry)
	c.size++
	return result, nil
}

func (c *planCache) find(key string) (compiled, bool) {
	found, ok := c.entries.Load(key)
	if !ok {
		return compiled{}, false
	}
	entry := found.(*cacheEntry)
	entry.used.Store(c.clock.Load())
	return entry.compiled, true
}

func (c *planCache) evict() {
	var oldest any
	var oldestUse uint64
	c.entries.Range(func(key, entry any) bool {
		if used := entry.(*cacheEntry).used.Load(); oldest == nil || used < oldestUse {
			oldest, oldestUse = key, used
		}
		return true
	})
	c.entries.Delete(oldest)
	c.size--
}

func (c *planCache) stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Stats{Traces: c.traces, Fallbacks: slices.Clone(c.fallbacks), Scalar: slices.Clone(c.scalarOps)}
}
