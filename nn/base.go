package nn

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/internal/engine/weights"
	"github.com/pkg/errors"
)

// ErrWrongBase is the cause of the error when a store is given another base than the one that it was saved with.
var ErrWrongBase = errors.New("it is not the base that the adapter was trained on")

// SetBase lets the store borrow all the parameters of another, without a copy. They may be int8. They cannot be
// changed through this store, training leaves them out, and [Store.Save] writes only their checksum.
// So after [LoadStore], call SetBase again. The base may go on running, but must not be written.
func (s *Store) SetBase(base *Store) (err error) {
	defer op.Catch(&err)
	if base == nil || base.Dtype() != s.Dtype() {
		return errors.Errorf("the base must be a store of %v", s.Dtype())
	}
	lent := base.snapshot()
	checksum := checksumOf(lent)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case len(s.borrowed) > 0:
		return errors.New("the store has a base already")
	case s.base != "" && s.base != checksum:
		return errors.Wrapf(ErrWrongBase, "its weights have the checksum %.16s, and not %.16s", checksum, s.base)
	}
	for _, path := range slices.Sorted(maps.Keys(lent)) {
		if s.parameters[path] != nil {
			return errors.Errorf("both the store and its base have a parameter %q", path)
		}
	}
	s.base, s.borrowed = checksum, map[string]bool{}
	for path, p := range lent {
		s.parameters[path], s.borrowed[path] = p.Borrow(), true
	}
	s.generation.Add(1)
	return nil
}

// BaseChecksum identifies the weights of the store's base, or of the one that a loaded store needs. It is empty if there is none.
func (s *Store) BaseChecksum() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.base
}

// Borrows reports whether a parameter is that of a base.
func (s *Store) Borrows(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.borrowed[path]
}

func (s *Store) snapshot() map[string]*weights.Parameter {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.parameters)
}

// checksumOf implements the definition in docs/model-file.md.
func checksumOf(parameters map[string]*weights.Parameter) string {
	hash := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(parameters)) {
		p := parameters[path]
		_, _ = fmt.Fprintf(hash, "%s %v %08x\n", path, p.Type().Shape, p.Checksum()) // a hash never fails
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func errBorrowed(path string) error {
	return errors.Errorf("parameter %q is that of the store's base, and cannot be changed", path)
}
