package tensorfile

import (
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/nlpodyssey/safetensors"
	"github.com/pkg/errors"
)

// View is a tensor in another program's file that has not been read yet. Element [i, j] is the
// little-endian number at the index Offset + i·Strides[0] + j·Strides[1] of Storage.
type View struct {
	Storage        *io.SectionReader
	DType          safetensors.DType
	Offset         int
	Shape, Strides []int
}

// Views finds the tensors of any safetensors file. It reads only the header.
func Views(file *io.SectionReader) (map[string]View, error) {
	header, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	infos := header.Tensors()
	start, _ := file.Seek(0, io.SeekCurrent) // a section always knows its position
	if _, _, err := findData(file, infos); err != nil {
		return nil, err
	}
	views := make(map[string]View, len(infos))
	for name, info := range infos {
		from, to := int64(info.DataOffsets[0]), int64(info.DataOffsets[1])
		v := View{Storage: io.NewSectionReader(file, start+from, to-from), DType: info.DType}
		v.Shape, _, _ = checkShape(info.Shape) // as findData did
		v.Strides = make([]int, len(v.Shape))
		stride := 1
		for axis, length := range slices.Backward(v.Shape) {
			v.Strides[axis], stride = stride, stride*length
		}
		views[name] = v
	}
	return views, nil
}

// Transposed returns the view with its axes in reverse order.
func (v View) Transposed() View {
	v.Shape, v.Strides = slices.Clone(v.Shape), slices.Clone(v.Strides)
	slices.Reverse(v.Shape)
	slices.Reverse(v.Strides)
	return v
}

// Rows returns so many of the view's rows, from the first given.
func (v View) Rows(first, count int) View {
	v.Offset += first * v.Strides[0]
	v.Shape = slices.Concat([]int{count}, v.Shape[1:])
	return v
}

var floatReaders = map[safetensors.DType]func([]byte) float32{
	safetensors.F16:  func(b []byte) float32 { return widenFloat16(binary.LittleEndian.Uint16(b)) },
	safetensors.BF16: func(b []byte) float32 { return widenBFloat16(binary.LittleEndian.Uint16(b)) },
	safetensors.F32:  func(b []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b)) },
	safetensors.F64:  func(b []byte) float32 { return float32(math.Float64frombits(binary.LittleEndian.Uint64(b))) },
}

// Read fills dst, in row-major order, with a tensor of floating-point numbers.
// Whatever its strides are, only a few of its rows or columns are in memory at once.
func (v View) Read(dst []float32) error {
	if len(v.Shape) > 2 {
		for i := range v.Shape[0] {
			part, size := View{v.Storage, v.DType, v.Offset + i*v.Strides[0], v.Shape[1:], v.Strides[1:]}, len(dst)/v.Shape[0]
			if err := part.Read(dst[i*size:][:size]); err != nil {
				return err
			}
		}
		return nil
	}
	if len(v.Shape) == 1 {
		v.Shape, v.Strides = []int{1, v.Shape[0]}, []int{v.Strides[0], v.Strides[0]}
	}
	if err := v.checkMatrix(len(dst)); err != nil {
		return err
	}
	const lines = 32 // the rows or columns that are read together
	rows, columns, down, across := v.Shape[0], v.Shape[1], v.Strides[0], v.Strides[1]
	blockRows, blockColumns := lines, columns
	if across > down {
		blockRows, blockColumns = rows, lines
	}
	size, float := int(v.DType.Size()), floatReaders[v.DType]
	var block []byte
	for top := 0; top < rows; top += blockRows {
		for left := 0; left < columns; left += blockColumns {
			height, width := min(blockRows, rows-top), min(blockColumns, columns-left)
			span := ((height-1)*down + (width-1)*across + 1) * size
			block = slices.Grow(block[:0], span)[:span]
			if n, err := v.Storage.ReadAt(block, int64(v.Offset+top*down+left*across)*int64(size)); n < span {
				return errors.WithStack(err)
			}
			for i := range height {
				row := dst[(top+i)*columns+left:][:width]
				for j := range row {
					row[j] = float(block[(i*down+j*across)*size:])
				}
			}
		}
	}
	return nil
}

// checkMatrix refuses a view that is not a matrix of so many floats, all inside its storage.
func (v View) checkMatrix(count int) error {
	if floatReaders[v.DType] == nil {
		return errors.Errorf("it holds %v, and only F16, BF16, F32 and F64 can be read", v.DType)
	}
	if len(v.Shape) != 2 || v.Shape[0]*v.Shape[1] != count {
		return errors.Errorf("its shape %v is not that of a matrix of %d numbers", v.Shape, count)
	}
	last := float64(v.Offset) // a damaged stride would overflow an int
	for axis, length := range v.Shape {
		last += float64(length-1) * float64(v.Strides[axis])
	}
	if min(v.Offset, v.Strides[0], v.Strides[1]) < 0 || (last+1)*float64(v.DType.Size()) > float64(v.Storage.Size()) {
		return errors.New("damaged file: its elements lie outside its storage")
	}
	return nil
}
