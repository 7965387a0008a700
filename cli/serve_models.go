package cli

import (
	"context"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/serve"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// namedFiles is what --model and --languages say of one name.
type namedFiles struct {
	name      string
	paths     []string
	languages string
}

// namedFiles groups the models' files by name, in the order of the flags.
func (s *serveCommand) namedFiles() (all []namedFiles, err error) {
	find := func(name string) int { return slices.IndexFunc(all, func(f namedFiles) bool { return f.name == name }) }
	for _, flag := range s.Model {
		name, path, isNamed := strings.Cut(flag, "=")
		if _, missing := os.Stat(flag); !isNamed || missing == nil || strings.IndexAny(name, `./\`) == 0 {
			name, path = serve.DefaultName, flag
		}
		if find(name) < 0 {
			all = append(all, namedFiles{name: name})
		}
		files := &all[find(name)]
		files.paths = append(files.paths, path)
	}
	for _, flag := range s.Languages {
		name, pairs, isNamed := strings.Cut(flag, "=")
		if !isNamed && len(all) == 1 {
			name, pairs = all[0].name, flag
		}
		if find(name) < 0 {
			return nil, errors.Errorf("--languages %s: start it with the name of a --model, as in %s=en:de", flag, all[0].name)
		}
		files := &all[find(name)]
		files.languages = strings.TrimPrefix(files.languages+","+pairs, ",")
	}
	if len(all) > 1 {
		return all, s.refuseFlagsForOneModel()
	}
	return all, nil
}

func (s *serveCommand) refuseFlagsForOneModel() error {
	switch f := s.Search; {
	case s.Prefix.SourcePrefix != nil:
		return errors.New("--source-prefix suits only one of several models: put it in that one's file, with gorgoseq import --source-prefix")
	case f.From != "" || f.To != "":
		return errors.New("--from and --to suit only one of several models: let the requests choose, or give --languages NAME=FROM:TO")
	case f.Steering.Allow != "" || f.Lexicon.File != "" || f.Glossary != "":
		return errors.New("--allow, --lexicon and --glossary suit only one of several models: give that one a server of its own")
	}
	return nil
}

// load reads the models, and the files that the search's flags name.
func (s *serveCommand) load(ctx context.Context, c console, all []namedFiles) (models []serve.Model, err error) {
	options, err := s.Search.options(s.NBest)
	if err != nil {
		return nil, err
	}
	options.Alignments = true // as in translate --json
	readsText := false
	for _, f := range all {
		ensemble, err := f.load(translate.LoadOptions{Threads: s.Threads, SourcePrefix: s.Prefix.SourcePrefix, Languages: f.languages, BasePath: s.Prefix.Base})
		if err == nil && ensemble[0].Info().Hearing == nil {
			readsText = true
			options.Lexicon, err = s.Search.Lexicon.read(ctx, c, ensemble)
		}
		if err != nil {
			return nil, err
		}
		models = append(models, serve.Model{Name: f.name, Ensemble: ensemble, Options: options})
	}
	forSpeech := translate.Options{Beam: options.Beam, From: options.From, NBest: 1, Split: "auto", Alignments: true}
	if !readsText && (!reflect.DeepEqual(options, forSpeech) || s.Search.Lexicon.File != "") {
		return nil, errors.New("of the flags for the search and the text, a speech model takes only --beam and --from")
	}
	return models, nil
}

// load is loadModels for files that may also be one speech model.
func (f namedFiles) load(options translate.LoadOptions) (ensemble translate.Ensemble, err error) {
	for _, path := range f.paths {
		m, err := loadModel(path, options)
		if err != nil {
			return nil, err
		}
		switch ensemble = append(ensemble, m); {
		case m.Info().Hearing == nil:
			err = ensemble.Check()
		case len(f.paths) > 1:
			err = errors.New("a speech model needs a name of its own, as in --model speech=FILE")
		case options.Languages != "" || options.SourcePrefix != nil:
			err = errors.New("a speech model takes neither --languages nor --source-prefix")
		}
		if err != nil {
			return nil, errors.Wrap(err, path)
		}
	}
	return ensemble, nil
}
