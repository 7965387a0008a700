package exec

import (
	"sync"

	"github.com/gorgoseq/gorgoseq/internal/op"
	"github.com/pbnjay/memory"
	"github.com/pkg/errors"
)

// machineMemory is in bytes, and zero on a system that does not say.
var machineMemory = sync.OnceValue(memory.TotalMemory)

// CheckMemory refuses more bytes than the machine has, because Go cannot recover from a failed allocation.
func CheckMemory(bytes int64) error {
	if total := machineMemory(); total > 0 && uint64(bytes) > total {
		return errors.Wrapf(op.ErrTooLarge, "%.1f GB of memory are needed, and the machine has %.1f", float64(bytes)/1e9, float64(total)/1e9)
	}
	return nil
}

// Workspace is the size of the arena in bytes.
func (p *Plan) Workspace() int64 { return int64(p.arenaSize) }
