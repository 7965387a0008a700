package cli

import (
	"context"
	"os"
	"runtime/debug"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/gorgoseq/gorgoseq/internal/engine/weights"
)

// limitHeap makes the collector work harder from 90% of what a container's limit leaves beside the loaded
// weights, which Go does not count. It follows them until ctx ends. A user's own GOMEMLIMIT wins.
func limitHeap(ctx context.Context, container memlimit.Provider) {
	limit, err := container()
	if err != nil { // a limit that cannot be read is none
		return
	}
	left := func() (uint64, error) { return limit - min(uint64(weights.Mapped()), limit-limit/100), nil }
	_, _ = memlimit.Set(memlimit.WithProvider(left), memlimit.WithRefreshInterval(ctx, time.Second/4))
}

// largeModelBytes is the size of loaded weights from which the heap of a search is mostly keys, values and logits.
const largeModelBytes = 32 << 20

// collectOften is for work whose heap is mostly numbers, such as weights in training or the keys of a window of sound. Those
// cost nothing to mark, and the default would leave as much again to garbage. A user's own GOGC wins.
func collectOften() (restore func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	usual := debug.SetGCPercent(25)
	return func() { debug.SetGCPercent(usual) }
}
