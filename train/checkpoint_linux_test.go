package train

import (
	"errors"
	"syscall"
	"testing"
)

// A limit on the size of files stands for a full disk: the write fails part of the way through.
func TestAFailedWriteLeavesTheLastCheckpoint(t *testing.T) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	setLimit := func(size uint64) {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: limit.Max}); err != nil {
			t.Fatal(err)
		}
	}
	path := interrupted(t, 7)
	for _, stopAt := range []int{0, 8} { // at the end of an epoch, and on cancellation
		s := newSession().checkpointed(path)
		s.stopAt = stopAt
		s.options.OnStep = func(Progress) { setLimit(3000) }
		s.fit()
		setLimit(limit.Cur)
		if wantError(t, s.err, path); !errors.Is(s.err, syscall.EFBIG) {
			t.Errorf("%v does not give the cause", s.err)
		}
	}
	rest := newSession().checkpointed(path).mustFit(t)
	if wantSameEnd(t, rest, newSession().mustFit(t)); len(rest.steps) != 13 {
		t.Errorf("%d updates after resuming", len(rest.steps))
	}
}
