package weights

import (
	"sync"
	"sync/atomic"
)

// derived caches something that is computed from parameters, such as packed weights. The first use after
// a write to one of them computes it again.
type derived[V any] struct {
	from    []*Parameter
	compute func(threads int) V

	mu    sync.Mutex
	value V
	// fresh is the sum of the parameters' versions when value was computed, plus 1 so that 0 means never.
	fresh atomic.Uint64
	// skipped is that number when skipOnce last held.
	skipped atomic.Uint64
}

func (d *derived[V]) version() uint64 {
	version := uint64(1)
	for _, p := range d.from {
		version += p.version.Load()
	}
	return version
}

func (d *derived[V]) isFresh() bool { return d.fresh.Load() == d.version() }

// skipOnce reports true for the first call after a write, unless the value has been computed since.
func (d *derived[V]) skipOnce() bool {
	version := d.version()
	return d.fresh.Load() != version && d.skipped.Swap(version) != version
}

// get takes no lock unless the value is stale.
func (d *derived[V]) get(threads int) V {
	version := d.version()
	if d.fresh.Load() != version {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.fresh.Load() != version {
			d.value = d.compute(threads)
			d.fresh.Store(version)
		}
	}
	return d.value
}

// shared returns what a parameter keeps for all plans under a key, making it on first use.
func shared[V any](p *Parameter, key any, create func() V) V {
	kept, ok := p.shared.Load(key)
	if !ok {
		kept, _ = p.shared.LoadOrStore(key, create())
	}
	return kept.(V)
}
