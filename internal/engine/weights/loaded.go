package weights

import (
	"sync"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
)

// loadedMatrix holds a matrix once: by rows, or packed for a product. In inference most matrices are
// read only by one product and by look-ups of rows, and both can do with the packed form alone.
type loadedMatrix[E any] struct {
	rows, columns int

	mu     sync.RWMutex
	plain  []E    // the rows; nil while there is only the packed form
	memory *Block // holds plain or the packed form; nil once values has moved plain to the heap
	// column reads a column of the packed form, which is a row of the matrix if it was packed transposed.
	column     func(dst []E, j int)
	transposed bool
}

// newLoadedMatrix takes over values that lie in memory. If that is nil, it copies them to a new block.
func newLoadedMatrix[E any](values []E, memory *Block, rows, columns int) *loadedMatrix[E] {
	m := &loadedMatrix[E]{rows: rows, columns: columns, plain: values, memory: memory}
	if memory == nil {
		m.memory, m.plain = allocate[E](len(values))
		copy(m.plain, values)
	}
	return m
}

// values returns the matrix by rows and in the heap, where it stays from then on.
func (m *loadedMatrix[E]) values() []E {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.memory == nil {
		return m.plain
	}
	plain := m.copyOfRows()
	if m.column == nil {
		m.memory.free()
	}
	m.plain, m.memory, m.column = plain, nil, nil
	return plain
}

// copyOfRows needs the lock.
func (m *loadedMatrix[E]) copyOfRows() []E {
	plain := kernel.Aligned[E](m.rows * m.columns)
	switch {
	case m.column == nil:
		copy(plain, m.plain)
	case m.transposed:
		for i := range m.rows {
			m.column(plain[i*m.columns:][:m.columns], i)
		}
	default:
		line := make([]E, m.rows)
		for j := range m.columns {
			m.column(line, j)
			for i, v := range line {
				plain[i*m.columns+j] = v
			}
		}
	}
	return plain
}

// withRows calls use with the rows, which it must not keep. The matrix stays as it is, so if it is packed they are a copy.
func (m *loadedMatrix[E]) withRows(use func(plain []E)) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.column == nil {
		use(m.plain)
	} else {
		use(m.copyOfRows())
	}
}

// storedLines are a matrix's rows or, if it is packed so, its columns.
type storedLines[E any] struct {
	areColumns bool
	length     int
	read       func(dst []E, line int)
	plain      []E // nil if it is packed
}

// withLines keeps the matrix in its form during use.
func (m *loadedMatrix[E]) withLines(use func(storedLines[E])) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	switch {
	case m.column == nil:
		use(storedLines[E]{false, m.columns, func(dst []E, i int) { copy(dst, m.plain[i*m.columns:][:m.columns]) }, m.plain})
	case m.transposed:
		use(storedLines[E]{false, m.columns, m.column, nil})
	default:
		use(storedLines[E]{true, m.rows, m.column, nil})
	}
}

// borrow calls use with the rows, which it must not keep. Unlike values, it moves them only if they are packed.
func (m *loadedMatrix[E]) borrow(use func(plain []E)) {
	m.mu.RLock()
	if m.column == nil {
		defer m.mu.RUnlock()
		use(m.plain)
		return
	}
	m.mu.RUnlock()
	use(m.values())
}

// row copies a row into dst.
func (m *loadedMatrix[E]) row(dst []E, i int) {
	m.mu.RLock()
	if m.column != nil && m.transposed {
		defer m.mu.RUnlock()
		m.column(dst[:m.columns], i)
		return
	}
	m.mu.RUnlock()
	m.borrow(func(plain []E) { copy(dst, plain[i*m.columns:][:m.columns]) })
}

// replace gives up the rows for the packed form that pack makes of them. pack returns the reader of its columns, and
// the block that it lies in, which may be that of the rows. Nothing happens unless the region is the whole
// matrix, and that has been neither moved nor packed.
func (m *loadedMatrix[E]) replace(r Region, pack func(plain []E, memory *Block) (func(dst []E, j int), *Block)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	isWhole := r.Rows == m.rows && r.Columns == m.columns
	if !isWhole || m.memory == nil || m.column != nil {
		return
	}
	column, memory := pack(m.plain, m.memory)
	if memory != m.memory {
		m.memory.free()
	}
	m.plain, m.memory, m.column, m.transposed = nil, memory, column, r.Transposed
}
