//go:build !purego

package kernel

import "golang.org/x/sys/unix"

// hasBFMMLA reads Linux's HWCAP2_BF16, which package cpu leaves out.
func hasBFMMLA() bool {
	const hwcap2, bf16 = 26, 1 << 14
	entries, _ := unix.Auxv() // if they cannot be read, there are none
	for _, entry := range entries {
		if entry[0] == hwcap2 {
			return entry[1]&bf16 != 0
		}
	}
	return false
}
