package cli

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// baseFlag is shared by the commands that load a model.
type baseFlag struct {
	Base string `placeholder:"PATH" help:"The base of an adapter: its file, or its folder (default: the adapter's folder)."`
}

// loadModel is [translate.Load], with a hint for those who name a Hugging Face folder or its weights.
func loadModel(path string, options ...translate.LoadOptions) (*translate.Model, error) {
	model, err := translate.Load(path, options...)
	if errors.Is(err, translate.ErrNoBase) || errors.Is(err, translate.ErrWrongBase) {
		return nil, errors.Errorf("%v; say where the base is with --base", err)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return model, err
	}
	for _, folder := range []string{path, filepath.Dir(path)} {
		if _, missing := os.Stat(filepath.Join(folder, "config.json")); missing == nil {
			return nil, errors.Errorf("%v; if %s is a Hugging Face model, convert it first with gorgoseq import", err, folder)
		}
	}
	return nil, err
}

func loadEnsemble(paths []string, threads int, prefix prefixFlag) (translate.Ensemble, error) {
	return loadModels(paths, translate.LoadOptions{Threads: threads, SourcePrefix: prefix.SourcePrefix, BasePath: prefix.Base})
}

func loadModels(paths []string, options translate.LoadOptions) (ensemble translate.Ensemble, err error) {
	ensemble = make(translate.Ensemble, len(paths))
	for i, path := range paths {
		if ensemble[i], err = loadModel(path, options); err != nil {
			return nil, err
		}
		if err := ensemble[:i+1].Check(); err != nil {
			return nil, errors.Wrap(err, path)
		}
	}
	return ensemble, nil
}
