//go:build unix

package main

import (
	"runtime"
	"syscall"
)

// peakResidentBytes is the most memory that the process has held, or 0 if the system does not say.
func peakResidentBytes() int64 {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		return 0
	}
	unit := int64(1024)
	if runtime.GOOS == "darwin" {
		unit = 1
	}
	return int64(usage.Maxrss) * unit //nolint:unconvert // the field is narrower on 32-bit systems
}
