//go:build mpi

package mpi

/*
#cgo pkg-config: ompi-c
#include <mpi.h>

// MPI's handles are macros, which cgo cannot always name.

static int start(int *rank, int *size) {
	int provided, code = MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
	if (code != MPI_SUCCESS) return code;
	if (provided < MPI_THREAD_SERIALIZED) return MPI_ERR_UNSUPPORTED_OPERATION;
	MPI_Comm_rank(MPI_COMM_WORLD, rank);
	return MPI_Comm_size(MPI_COMM_WORLD, size);
}

static int gatherLengths(long long length, long long *lengths) {
	return MPI_Allgather(&length, 1, MPI_LONG_LONG, lengths, 1, MPI_LONG_LONG, MPI_COMM_WORLD);
}

static int gatherBytes(void *all, int *lengths, int *offsets) {
	return MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, lengths, offsets, MPI_BYTE, MPI_COMM_WORLD);
}

static int sumFloats(float *values, int count) {
	return MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
}

static int sumDoubles(double *values, int count) {
	return MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}
*/
import "C"

import (
	"math"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

var joined atomic.Bool

func join(variable string, count int, body func(*train.Group) error) error {
	if joined.Swap(true) {
		return errors.New("mpi.Run can be called only once in a process")
	}
	runtime.LockOSThread() // the thread that starts MPI must end it
	defer runtime.UnlockOSThread()

	var rank, size C.int
	if err := check(C.start(&rank, &size)); err != nil {
		return err
	}
	if int(size) != count {
		C.MPI_Finalize()
		return errors.Errorf("%[1]s says that this is one of %[2]d ranks, but MPI sees %[3]d: use the mpirun of the MPI "+
			"that this program was built with or srun --mpi=pmix, or unset %[1]s to run alone", variable, count, size)
	}
	group := train.NewGroup(world{int(rank), int(size)})
	err := group.Finish(body(group))
	// This is not deferred: after a panic it would wait for the others for ever.
	C.MPI_Finalize()
	if rank != 0 {
		return nil
	}
	return err
}

// world is MPI_COMM_WORLD. It keeps MPI's default error handler, which ends the whole job
// when a connection breaks.
type world struct{ rank, size int }

func (w world) Rank() int { return w.rank }
func (w world) Size() int { return w.size }

func (w world) Gather(message []byte) ([][]byte, error) {
	sizes := make([]C.longlong, w.size)
	if err := check(C.gatherLengths(C.longlong(len(message)), &sizes[0])); err != nil {
		return nil, err
	}
	lengths, offsets := make([]C.int, w.size), make([]C.int, w.size)
	var total C.longlong
	for rank, size := range sizes {
		lengths[rank], offsets[rank] = C.int(size), C.int(total)
		total += size
	}
	if total > math.MaxInt32 {
		return nil, errors.Errorf("the ranks' messages have %d bytes, and the limit is 2 GiB", total)
	}
	all := make([]byte, total)
	copy(all[offsets[w.rank]:], message)
	if err := check(C.gatherBytes(unsafe.Pointer(unsafe.SliceData(all)), &lengths[0], &offsets[0])); err != nil {
		return nil, err
	}
	messages := make([][]byte, w.size)
	for rank := range messages {
		messages[rank] = all[offsets[rank]:][:lengths[rank]]
	}
	return messages, nil
}

func (w world) Sum(vector *tensor.Dense) error {
	if vector.Dtype() == tensor.Float64 {
		values := nn.Data[float64](vector)
		return check(C.sumDoubles((*C.double)(unsafe.SliceData(values)), C.int(len(values))))
	}
	values := nn.Data[float32](vector)
	return check(C.sumFloats((*C.float)(unsafe.SliceData(values)), C.int(len(values))))
}

func check(code C.int) error {
	if code == C.MPI_SUCCESS {
		return nil
	}
	var text [C.MPI_MAX_ERROR_STRING]C.char
	var length C.int
	C.MPI_Error_string(code, &text[0], &length)
	return errors.Errorf("MPI: %s", C.GoStringN(&text[0], length))
}
