package nn

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/internal/engine/weights"
	"github.com/nlpodyssey/safetensors"
	"github.com/pkg/errors"
)

// A parameter is the tensor named by its path. Other tensors have a prefix and the separator,
// which no path contains: "scale:PATH" for an int8 matrix, and "state:PATH:NAME".
// A matrix with scales on both axes has "scale:PATH:rows" and "scale:PATH:columns" instead.
const (
	separator     = ":"
	scalePrefix   = "scale" + separator
	statePrefix   = "state" + separator
	rowsSuffix    = separator + "rows"
	columnsSuffix = separator + "columns"
	headerKey     = "nn.store"
)

// header is the metadata that the store itself needs.
type header struct {
	Seed         uint64                       `json:"seed,string"`
	Float64      bool                         `json:"float64"`
	Placeholders map[string]placeholderRecord `json:"placeholders"`
	Base         string                       `json:"base,omitempty"`
}

// Save replaces a safetensors file, atomically, with the whole store, apart from the parameters of a base.
func (s *Store) Save(path string) error {
	file, err := s.encode()
	if err != nil {
		return errors.Wrap(err, path)
	}
	return tensorfile.Save(path, file)
}

// Write is [Store.Save] to a stream. Equal stores give equal bytes.
func (s *Store) Write(w io.Writer) error {
	if w == nil {
		return errors.New("the writer is nil")
	}
	file, err := s.encode()
	if err != nil {
		return err
	}
	return tensorfile.Write(w, file)
}

// LoadStore reads a file that [Store.Save] wrote. The store is frozen: see [Store.Unfreeze].
// For weights from another program, use [ImportStore].
func LoadStore(path string) (*Store, error) {
	memory := blocks{}
	file, err := tensorfile.Load(path, memory.place)
	if errors.Is(err, tensorfile.ErrForeign) {
		return nil, errors.Errorf("%v; in Go, nn.ImportStore reads its weights", err)
	}
	if err != nil {
		return nil, err
	}
	s, err := decodeStore(file, memory)
	return s, errors.Wrap(err, path)
}

// ReadStore is [LoadStore] from a stream.
func ReadStore(r io.Reader) (*Store, error) {
	if r == nil {
		return nil, errors.New("the reader is nil")
	}
	memory := blocks{}
	file, err := tensorfile.Read(r, memory.place)
	if err != nil {
		return nil, err
	}
	return decodeStore(file, memory)
}

// blocks holds, by name, the memory outside the heap that a file's matrices are read into.
type blocks map[string]*weights.Block

func (b blocks) place(name string, dtype safetensors.DType, rank, size int) []byte {
	isMatrix := rank == 2 && (dtype == safetensors.F32 || dtype == safetensors.I8)
	if !isMatrix || strings.Contains(name, separator) { // scales and states are handed out, so they belong in the heap
		return nil
	}
	b[name] = weights.NewBlock(size)
	return b[name].Bytes
}

func (s *Store) encode() (file tensorfile.File, err error) {
	defer op.Catch(&err)
	s.mu.Lock()
	defer s.mu.Unlock()
	file = tensorfile.File{Tensors: map[string]tensorfile.Tensor{}, Metadata: maps.Clone(s.metadata)}
	if _, taken := file.Metadata[headerKey]; taken {
		return file, errors.Errorf("the metadata key %q is reserved", headerKey)
	}
	for path, p := range s.parameters {
		if s.base != "" && s.borrowed[path] {
			continue
		}
		shape, q := p.Type().Shape, p.Quantized
		if q == nil {
			file.Tensors[path] = tensorfile.Tensor{Shape: shape, Data: p.Read().Data}
			continue
		}
		file.Tensors[path] = tensorfile.Tensor{Shape: shape, Data: q.Values()}
		encodeScales(file.Tensors, path, q)
	}
	for path, state := range s.states {
		for name, value := range state.Snapshot() {
			a, err := op.FromValue(value)
			if err != nil {
				return file, errors.Wrapf(err, "%s of state %q", name, path)
			}
			file.Tensors[statePrefix+path+separator+name] = tensorfile.Tensor{Shape: a.Shape, Data: a.Data}
		}
	}
	h := header{s.options.Seed, s.options.Float64, map[string]placeholderRecord{}, s.base}
	for name, p := range s.Placeholders() {
		h.Placeholders[name] = placeholderRecord{p.Dtype.String(), p.Shape}
	}
	text, err := json.Marshal(h)
	file.Metadata[headerKey] = string(text)
	return file, errors.WithStack(err)
}

func encodeScales(tensors map[string]tensorfile.Tensor, path string, q *weights.Quantized) {
	name := scalePrefix + path
	rows := tensorfile.Tensor{Shape: []int{len(q.RowScales), 1}, Data: q.RowScales}
	columns := tensorfile.Tensor{Shape: []int{1, len(q.ColumnScales)}, Data: q.ColumnScales}
	switch {
	case q.RowScales == nil:
		tensors[name] = columns
	case q.ColumnScales == nil:
		tensors[name] = rows
	default:
		tensors[name+rowsSuffix], tensors[name+columnsSuffix] = rows, columns
	}
}

// decodeScales reports whether the tensors have the scales of an int8 matrix of the given size.
func decodeScales(tensors map[string]tensorfile.Tensor, path string, rows, columns int) (rowScales, columnScales []float32, ok bool) {
	find := func(suffix string, shape ...int) []float32 {
		t := tensors[scalePrefix+path+suffix]
		if scales, isFloat := t.Data.([]float32); isFloat && slices.Equal(t.Shape, shape) {
			return scales
		}
		return nil
	}
	if columnScales = find("", 1, columns); columnScales != nil {
		return nil, columnScales, true
	}
	if rowScales = find("", rows, 1); rowScales != nil {
		return rowScales, nil, true
	}
	rowScales, columnScales = find(rowsSuffix, rows, 1), find(columnsSuffix, 1, columns)
	return rowScales, columnScales, rowScales != nil && columnScales != nil
}

func decodeStore(file tensorfile.File, memory blocks) (s *Store, err error) {
	defer op.Catch(&err)
	if file.Metadata[headerKey] == "" {
		return nil, errors.Errorf("not a model: it has no metadata %q; a training checkpoint is only for resuming", headerKey)
	}
	var h header
	if err := json.Unmarshal([]byte(file.Metadata[headerKey]), &h); err != nil {
		return nil, errors.Wrapf(err, "the metadata %q is damaged", headerKey)
	}
	store := NewStore(StoreOptions{Seed: h.Seed, Float64: h.Float64})
	store.frozen, store.base = true, h.Base
	maps.Copy(store.metadata, file.Metadata)
	delete(store.metadata, headerKey)
	for name, record := range h.Placeholders {
		store.placeholders.Store(name, record.placeholder(name))
	}
	for name, t := range file.Tensors {
		a := op.ArrayOf(t.Data, t.Shape...)
		if rest, isState := strings.CutPrefix(name, statePrefix); isState {
			path, field, _ := strings.Cut(rest, separator)
			if store.states[path] == nil {
				store.states[path] = unclaimed{}
			}
			store.states[path].(unclaimed)[field] = a.Dense()
		} else if !strings.HasPrefix(name, scalePrefix) {
			store.parameters[name] = store.decodeParameter(name, a, memory[name], file.Tensors)
		}
	}
	return store, nil
}

func (s *Store) decodeParameter(path string, a op.Array, memory *weights.Block, tensors map[string]tensorfile.Tensor) *weights.Parameter {
	if a.Dtype == s.Dtype() {
		return weights.NewLoaded(a, memory)
	}
	values, isInt8 := a.Data.([]int8)
	if isInt8 && bytes.IndexByte(a.Bytes(), 0x80) >= 0 { // the kernels rely on a symmetric range
		Failf("parameter %q holds %d, but int8 weights are from -127 to 127", path, math.MinInt8)
	}
	if isInt8 && a.Rank() == 2 && !s.options.Float64 {
		if rowScales, columnScales, ok := decodeScales(tensors, path, a.Lead(), a.Last()); ok {
			return weights.NewQuantized(values, memory, a.Lead(), a.Last(), rowScales, columnScales)
		}
	}
	Failf("parameter %q is %v: neither %v nor an int8 matrix with its scales", path, a.Type, s.Dtype())
	return nil
}
