//go:build !purego && !linux

package kernel

// hasBFMMLA is false because only Linux is asked.
func hasBFMMLA() bool { return false }
