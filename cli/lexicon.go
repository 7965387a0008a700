package cli

import (
	"context"

	"github.com/gorgoseq/gorgoseq/translate"
)

// lexiconFlags name a file of known answers.
type lexiconFlags struct {
	File   string      `name:"lexicon" placeholder:"FILE" help:"Pairs whose sources are answered from this file, with all their variants, and not by the model."`
	Format formatFlags `embed:"" prefix:"lexicon-"`
}

// read returns nil if no file is named.
func (f lexiconFlags) read(ctx context.Context, c console, models translate.Ensemble) (*translate.Lexicon, error) {
	if f.File == "" {
		return nil, nil
	}
	pairs, err := dataFlags{}.readPairs(ctx, "lexicon", []string{f.File}, nil, nil, f.Format.pairFormat(models))
	if err != nil {
		return nil, errorFor("lexicon", err)
	}
	for _, note := range pairs.notes {
		if note != "" {
			c.notef("%s", adviceFor("lexicon", note))
		}
	}
	return translate.NewLexicon(pairs.Corpus), nil
}
