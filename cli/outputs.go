package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/tensorfile"
	"github.com/pkg/errors"
)

// checkOutputs refuses, before any work is done, an output that cannot be written or that would
// replace another of the command's files. Empty paths are ignored.
func checkOutputs(outputs, others []string) error {
	for i, output := range outputs {
		if output == "" {
			continue
		}
		if info, err := os.Stat(output); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			continue // a terminal or a pipe
		}
		for _, other := range slices.Concat(outputs[:i], others) {
			if other != "" && sameFile(output, other) {
				return errors.Errorf("%s is named twice, and writing it would destroy the other", output)
			}
		}
		if err := tensorfile.CheckWritable(output); err != nil {
			return err
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	a, errA = filepath.Abs(a)
	b, errB = filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

// extension returns a file name's ending in lower case, without the dot.
func extension(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}
