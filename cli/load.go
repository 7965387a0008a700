package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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

// noteBase says how to use a new adapter that will not find its base by itself.
func noteBase(c console, path string, info translate.Info) {
	switch a := info.Adapter; {
	case a == nil || sameFile(a.BasePath, filepath.Join(filepath.Dir(path), a.BaseName)):
	case strings.EqualFold(a.BaseName, filepath.Base(path)): // a copy of the base would replace it
		c.notef("%s is an adapter: use it with --base %s", path, a.BasePath)
	default:
		c.notef("%s is an adapter: keep %s beside it, or use it with --base %s", path, a.BaseName, a.BasePath)
	}
}

// savedParameters leaves out those of an adapter's base.
func savedParameters(info translate.Info) int {
	if info.Adapter != nil {
		return info.Adapter.Parameters
	}
	return info.Parameters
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
