package text

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
)

// HoldOut divides a corpus in two. It holds out a share of the distinct sources, rounded down, each
// with all its examples, but takes no further source once it has limit examples. At least one source stays.
//
// The choice follows from the seed and the sources, not from their order. Sources that differ only
// in case count as one, so that lower-casing cannot put a held-out source among the rest.
// The rest has the corpus's Skipped, and the held part may be empty.
func (c *Corpus) HoldOut(share float64, limit int, seed uint64) (rest, held *Corpus) {
	lots := make([]uint64, c.Len()) // the sources with the lowest lots are held out
	for i := range lots {
		sum := sha256.Sum256(binary.LittleEndian.AppendUint64([]byte(strings.ToLower(c.At(i).Source)), seed))
		lots[i] = binary.LittleEndian.Uint64(sum[:])
	}
	sorted := slices.Sorted(slices.Values(lots))
	sources := slices.Compact(slices.Clone(sorted))
	const rounding = 1e-9 // 0.29 times 100 is just under 29
	count := min(int(share*float64(len(sources))+rounding), len(sources)-1)
	isHeld := func(uint64) bool { return false }
	if count > 0 && limit > 0 {
		last := min(sources[count-1], sorted[min(limit, len(sorted))-1])
		isHeld = func(lot uint64) bool { return lot <= last }
	}

	rest, held = &Corpus{Skipped: c.Skipped, Verbatim: c.Verbatim}, &Corpus{Verbatim: c.Verbatim}
	rest.text.Grow(c.text.Len())
	for i, lot := range lots {
		part := rest
		if isHeld(lot) {
			part = held
		}
		_ = part.addClean(c.At(i)) // a part cannot be larger than the whole
	}
	return rest, held
}
