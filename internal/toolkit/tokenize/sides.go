package tokenize

import (
	"context"
	"crypto/sha256"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/text/tokenizers"
	"github.com/pkg/errors"
)

// Sides are a model's two tokenisers.
type Sides struct{ Source, Target Side }

// Digest is equal for sides that give the same ids to the same tokens.
func (s Sides) Digest() [sha256.Size]byte {
	return sha256.Sum256(append(s.Source.identity(), s.Target.identity()...))
}

// SourceOptions tell apart sides of one digest that read a few rare characters differently.
func (s Sides) SourceOptions() (options text.TokenizerOptions) {
	if source, ok := s.Source.tokenizer.(learnt); ok {
		options = source.Options()
	}
	return options
}

// Tokenizers returns those of a pretrained model's sides.
func (s Sides) Tokenizers() (source, target *tokenizers.Tokenizer) {
	return s.Source.tokenizer.(importedSource).Tokenizer, s.Target.tokenizer.(imported).Tokenizer
}

// WithPrefix returns sides that put a text, such as T5's task, before each source.
func (s Sides) WithPrefix(prefix string) (Sides, error) {
	source, ok := s.Source.tokenizer.(importedSource)
	if len(source.languages) > 0 {
		return s.withPair(prefix)
	}
	if source.prefix = prefix; ok {
		s.Source = Side{source}
	} else if prefix != "" {
		return s, errors.New("source-prefix is only for a pretrained model")
	}
	return s, nil
}

// Extended returns the sides for fine-tuning on a corpus. Known tokens keep their ids.
func (s Sides) Extended(ctx context.Context, l Learning, corpus *text.Corpus) (_ Sides, err error) {
	source, isImported := s.Source.tokenizer.(importedSource)
	if !isImported {
		return extendSides(ctx, l, corpus, s.Source.tokenizer.(learnt), s.Target.tokenizer.(learnt))
	}
	target := s.Target.tokenizer.(imported)
	if l.Symbols {
		source.imported, target, err = withSymbolsOf(corpus, source.imported, target)
	}
	return Sides{Side{source}, Side{target}}, err
}

// ErrNoFeatures is the error of features for a side that IsVerbatim.
var ErrNoFeatures = errors.New("a pretrained model reads no features: put them in the text")
