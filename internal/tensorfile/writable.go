package tensorfile

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pkg/errors"
)

// CheckWritable says why [Save] would fail on path, as far as that can be known before a long
// computation. It leaves nothing behind.
func CheckWritable(path string) error {
	err := probe(path)
	if onPath := (*fs.PathError)(nil); errors.As(err, &onPath) {
		err = onPath.Err
	}
	return errors.Wrapf(err, "cannot write %s", path)
}

func probe(path string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() {
		return errors.New("it exists and is not a regular file")
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".gorgoseq-*.tmp")
	if err != nil {
		return err
	}
	_ = file.Close() // nothing was written
	return os.Remove(file.Name())
}
