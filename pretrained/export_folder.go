package pretrained

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/pkg/errors"
)

// checkVacant refuses a path that an export cannot have, or may not replace. rivalFile marks the other kind of export:
// Transformers applies a folder's adapter to its model, even if that has the adapter merged into it already.
func checkVacant(folder string, overwrite bool, weightsFile, rivalFile string) error {
	if folder == "" {
		return errors.New("an export needs the name of a folder")
	}
	entries, err := os.ReadDir(folder)
	_, foreign := modelfile.Describe(filepath.Join(folder, weightsFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case foreign == nil:
		return errors.Errorf("%s is a model of gorgoseq's, and exporting would destroy it: choose another folder", filepath.Join(folder, weightsFile))
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == rivalFile }):
		return errors.Errorf("%s has %s, and Transformers would add an adapter to a whole model in the same folder: choose another", folder, rivalFile)
	case len(entries) > 0 && !overwrite:
		return errors.WithStack(occupied(folder))
	}
	return errors.WithStack(err)
}

type occupied string

func (folder occupied) Error() string { return string(folder) + " is not empty" }
func (occupied) Unwrap() error        { return fs.ErrExist }

// writeFolder moves the files into place once all are whole. That replaces a link, and not the file that it
// leads to, which may be in the hub's cache.
func writeFolder(folder string, files map[string][]byte, weightsFile string, weights map[string]tensorfile.Tensor) (err error) {
	if _, absent := os.Stat(folder); absent != nil {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return errors.WithStack(err)
		}
		defer func() { _ = os.Remove(folder) }() // only if it is still empty
	}
	staging, err := os.MkdirTemp(folder, "unfinished-export-")
	if err != nil {
		return errors.WithStack(err)
	}
	defer func() { _ = os.RemoveAll(staging) }() // its failure would hide the cause

	err = tensorfile.Save(filepath.Join(staging, weightsFile), tensorfile.File{Tensors: weights, Metadata: map[string]string{"format": "pt"}})
	for name, data := range files {
		err = cmp.Or(err, os.WriteFile(filepath.Join(staging, name), data, 0o666))
	}
	for _, name := range append(slices.Sorted(maps.Keys(files)), weightsFile) {
		if err == nil {
			err = os.Rename(filepath.Join(staging, name), filepath.Join(folder, name))
		}
	}
	return errors.WithStack(err)
}
