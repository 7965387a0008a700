//go:build !unix

package main

// peakResidentBytes is 0, because only Unix systems are asked.
func peakResidentBytes() int64 { return 0 }
