package weights

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum is the CRC-32C of the little-endian values, row by row. An int8 matrix's are followed by its rows' scales,
// and then its columns'. A loaded matrix stays where it is.
func (p *Parameter) Checksum() uint32 {
	p = p.Lender()
	return shared(p, "checksum", func() *derived[uint32] {
		return &derived[uint32]{from: []*Parameter{p}, compute: func(int) uint32 { return p.checksum() }}
	}).get(1)
}

func (p *Parameter) checksum() (sum uint32) {
	switch q := p.Quantized; {
	case q != nil:
		q.matrix.withRows(func(values []int8) { sum = extend(extend(extend(0, values), q.RowScales), q.ColumnScales) })
	case p.loaded != nil:
		p.loaded.withRows(func(values []float32) { sum = extend(0, values) })
	default:
		if values, ok := p.Read().Data.([]float32); ok {
			return extend(0, values)
		}
		return extend(0, p.Read().Data.([]float64))
	}
	return sum
}

func extend[E int8 | float32 | float64](sum uint32, values []E) uint32 {
	var encoded []byte
	for part := range slices.Chunk(values, 1<<12) {
		encoded, _ = binary.Append(encoded[:0], binary.LittleEndian, part) // it takes all these types
		sum = crc32.Update(sum, castagnoli, encoded)
	}
	return sum
}
