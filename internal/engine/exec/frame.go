package exec

import (
	"context"
	"runtime/debug"
	"sync"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"gorgonia.org/tensor"
)

// frame is the memory of one run.
type frame struct {
	arena []byte
	slots [][]byte
	// strings are those of this run. A buffer holds indices into them, because the collector would not
	// see pointers there. The first is empty, so that zeroed memory holds empty strings.
	strings []string

	ctx            context.Context
	done           <-chan struct{} // the context's
	threads        int
	precision      kernel.Precision
	rows, capacity int

	// steps are the current steps of the loops that are running, outermost first.
	steps []int
	// infinities says, in a plan that checks its values, which op made the infinity that a value holds.
	infinities map[*value]string
}

// idleFrames is shared by all plans, so memory follows the largest plan and not their number.
var idleFrames = make(Idle[frame], 256)

// recentFrames keeps a frame alive until the second collection after its run. One that fell between two
// steps of a search would otherwise take the arena. Nothing that is taken out of it is used.
var recentFrames sync.Pool

// largeArena is the size in bytes from which a collection costs little beside filling the arena.
const largeArena = 64 << 20

func borrowFrame(arenaSize int, isLean bool) *frame {
	f := idleFrames.Take()
	if len(f.arena) < arenaSize {
		f.arena = nil // lets the collector take the old one first
		if isLean && arenaSize >= largeArena {
			debug.FreeOSMemory()
		}
		f.arena = kernel.Aligned[byte](arenaSize + arenaSize/8)
	}
	return f
}

func (f *frame) release() {
	clear(f.slots)
	f.strings, f.ctx, f.steps, f.infinities = nil, nil, f.steps[:0], nil
	recentFrames.Get()
	recentFrames.Put(f)
	idleFrames.Put(f)
}

// itemsOf is how many of an instruction's items this run computes. With a capacity of 32 rows and 5 of
// them live, a live instruction of 128 items, 4 for each row, computes 20.
func (f *frame) itemsOf(items int, live bool) int {
	if live {
		return items / f.capacity * f.rows
	}
	return items
}

// checkContext ends a run that has been cancelled. It costs a few nanoseconds.
func (f *frame) checkContext() {
	if (kernel.Run{Done: f.done}).Stopped() {
		panic(f.ctx.Err())
	}
}

// encode returns an array as the instructions hold it. Only strings are copied.
func (f *frame) encode(a op.Array) []byte {
	strings, ok := a.Data.([]string)
	if !ok {
		return a.Bytes()
	}
	if f.strings == nil {
		f.strings = []string{""}
	}
	indices := make([]int64, len(strings))
	for i := range indices {
		indices[i] = int64(len(f.strings) + i)
	}
	f.strings = append(f.strings, strings...)
	return op.ArrayOf(indices, len(indices)).Bytes()
}

// decode copies a value out of the frame.
func (f *frame) decode(t op.Type, memory []byte) op.Array {
	a := op.NewArray(t)
	if t.Dtype != tensor.String {
		copy(a.Bytes(), memory)
		return a
	}
	strings := a.Data.([]string)
	for i, index := range cast[int64](memory[:byteSize(t)]) {
		if index > 0 {
			strings[i] = f.strings[index]
		}
	}
	return a
}
