package nn

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
)

// cacheLimits bound a function's cache.
type cacheLimits struct {
	// pinnedBytes is the room for the first plans, which are never dropped. Each epoch takes the same shapes in a new
	// order, so a cache that only kept the latest would drop almost every plan of a large corpus before its next use.
	pinnedBytes int64
	// recent is how many further plans are kept.
	recent int
}

// inferenceLimits are low, because its plans would soon outweigh a small model.
var inferenceLimits = cacheLimits{recent: 160}

// trainingLimits pin up to 1 GiB of plans, which is thousands, and no more than a sixteenth of the machine's memory.
var trainingLimits = sync.OnceValue(func() cacheLimits {
	bytes := int64(1 << 30)
	for exec.CheckMemory(16*bytes) != nil {
		bytes /= 2
	}
	return cacheLimits{pinnedBytes: bytes, recent: 512}
})

// adapterLimits are for training a store with a base, which is chosen to save memory. Beside an update of a large model,
// a trace takes little time.
var adapterLimits = cacheLimits{pinnedBytes: 32 << 20, recent: 32}

// bytesPerNode is about what a plan holds for each node of its graph, apart from the values of constants.
const bytesPerNode = 256

// planBytes estimates the memory of the plan of a finished trace.
func (t *trace) planBytes() int64 {
	nodes := len(t.graph.AllNodes())
	for _, step := range t.recorder.Steps {
		nodes += len(step.AllNodes())
	}
	return int64(nodes)*bytesPerNode + t.constantBytes
}

// planCache drops the unpinned plan that has gone unused for longest. A hit takes no lock.
type planCache struct {
	entries sync.Map // key → *cacheEntry
	clock   atomic.Uint64

	mu          sync.Mutex
	recent      int // the plans that are not pinned
	pinnedBytes int64
	traces      int
	fallbacks   []string
	scalarOps   []string
}

type cacheEntry struct {
	compiled
	isPinned bool
	used     atomic.Uint64
}

func (c *planCache) get(key string, limits cacheLimits, compile func() (compiled, error)) (compiled, error) {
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
	// The size of a device's program is not known.
	entry := &cacheEntry{compiled: result, isPinned: result.plan != nil && c.pinnedBytes+result.bytes <= limits.pinnedBytes}
	switch {
	case entry.isPinned:
		c.pinnedBytes += result.bytes
	case c.recent >= limits.recent:
		c.evict()
	default:
		c.recent++
	}
	entry.used.Store(c.clock.Add(1))
	c.entries.Store(key, entry)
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
	c.entries.Range(func(key, value any) bool {
		entry := value.(*cacheEntry)
		if used := entry.used.Load(); !entry.isPinned && (oldest == nil || used < oldestUse) {
			oldest, oldestUse = key, used
		}
		return true
	})
	c.entries.Delete(oldest)
}

func (c *planCache) stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Stats{Traces: c.traces, Fallbacks: slices.Clone(c.fallbacks), Scalar: slices.Clone(c.scalarOps)}
}
