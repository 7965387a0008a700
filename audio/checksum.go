package audio

// checksum is a cyclic redundancy check of the kind that FLAC and Ogg use: highest bit first, from zero.
type checksum struct {
	bits  int
	table [256]uint32
}

func newChecksum(bits int, polynomial uint32) *checksum {
	c := &checksum{bits: bits}
	for i := range c.table {
		sum := uint32(i) << 24
		for range 8 {
			sum = sum<<1 ^ sum>>31*(polynomial<<(32-bits))
		}
		c.table[i] = sum
	}
	return c
}

func (c *checksum) of(parts ...[]byte) (sum uint32) {
	for _, part := range parts {
		for _, b := range part {
			sum = sum<<8 ^ c.table[byte(sum>>24)^b]
		}
	}
	return sum >> (32 - c.bits)
}
