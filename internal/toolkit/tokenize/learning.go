package tokenize

import (
	"cmp"
	"context"
	"iter"
	"strings"
	"unicode"

	"github.com/gorgoseq/gorgoseq/lookup"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// Learning says how the tokens of a corpus are chosen.
type Learning struct {
	Source, Target text.TokenizerOptions
	// Joint gives both sides one vocabulary.
	Joint bool
	// TargetsOnly passes over the sources, which are no text. The source's side is then only a stand-in.
	TargetsOnly bool
	// Size, if positive, is the most words or characters to keep. Those seen under MinCount times are unknown.
	Size, MinCount int
	// Symbols lets an imported tokeniser gain the characters that it lacks.
	Symbols bool
}

// Learn makes the tokenisers and the vocabularies of a corpus.
func Learn(ctx context.Context, l Learning, corpus *text.Corpus) (_ Sides, err error) {
	var source, target learnt
	if l.Joint {
		// The shared subwords are learnt from the sources as they are after folding.
		fold := new(text.Tokenizer).With(l.Source).Normalize
		both := column(ctx, corpus, func(e text.Example) string { return fold(l.sourceOf(e)) }, targetOf)
		if target.Tokenizer, err = text.NewTokenizer(ctx, l.Target, both); err == nil {
			source.Tokenizer = target.With(l.Source)
		}
	} else if source.Tokenizer, err = text.NewTokenizer(ctx, l.Source, column(ctx, corpus, l.sourceOf)); err == nil {
		target.Tokenizer, err = text.NewTokenizer(ctx, l.Target, column(ctx, corpus, targetOf))
	}
	if err != nil {
		return Sides{}, err
	}
	empty, err := lookup.NewVocabulary(nil, lookup.VocabularyOptions{Reserved: reservedNames, Unknown: unknownID})
	if err != nil {
		return Sides{}, err
	}
	source.Vocabulary, target.Vocabulary = empty, empty
	return extendSides(ctx, l, corpus, source, target)
}

// extendSides adds the corpus's tokens to the vocabularies. Known tokens keep their ids.
func extendSides(ctx context.Context, l Learning, corpus *text.Corpus, source, target learnt) (Sides, error) {
	sourceTokens, sourceErr := source.deserving(l, "source", column(ctx, corpus, l.sourceOf))
	targetTokens, targetErr := target.deserving(l, "target", column(ctx, corpus, targetOf))
	if l.TargetsOnly {
		sourceErr = nil
	}
	features := map[string]int{}
	for tags := range column(ctx, corpus, featuresOf) {
		for _, token := range FeatureTokens(tags) {
			features[token]++
		}
	}
	if err := cmp.Or(errors.WithStack(ctx.Err()), sourceErr, targetErr); err != nil {
		return Sides{}, err
	}
	source.Vocabulary = source.Extend(append(sourceTokens, lookup.Commonest(features, 0, 1)...))
	if l.Joint {
		source.Vocabulary = source.Extend(targetTokens)
		target.Vocabulary = source.Vocabulary
	} else {
		target.Vocabulary = target.Extend(targetTokens)
	}
	return Sides{Side{source}, Side{target}}, nil
}

// deserving returns the tokens that deserve an id: any learnt subwords, then the commonest tokens
// of lines. It fails if the side would be left with no token of any text.
func (s learnt) deserving(l Learning, name string, lines iter.Seq[string]) ([]string, error) {
	split, limit, minCount := s.Split, l.Size, l.MinCount
	if s.Options().Unit == text.Subwords {
		split, limit, minCount = s.characters, 0, 1 // only a character can be new
	}
	counts := map[string]int{}
	for line := range lines {
		for _, token := range split(line) {
			counts[token]++
		}
	}
	tokens := lookup.Commonest(counts, limit, minCount)
	switch {
	case len(tokens) > 0 || s.Len() > len(reservedNames):
		return append(s.Symbols(), tokens...), nil
	case len(counts) == 0:
		return nil, errors.Errorf("the %[1]s vocabulary is empty, because every %[1]s is", name)
	}
	return nil, errors.Errorf("the %s vocabulary is empty, because no token occurs %d times: lower min-count", name, minCount)
}

// characters returns those that the subwords of a line are made of.
func (s learnt) characters(line string) []string {
	keepSpaces := s.Options().KeepSpaces
	return strings.Split(strings.Map(func(r rune) rune {
		if r == '\n' || unicode.IsSpace(r) && !keepSpaces {
			return -1
		}
		return r
	}, s.Normalize(line)), "")
}

func (l Learning) sourceOf(e text.Example) string {
	if l.TargetsOnly {
		return ""
	}
	return e.Source
}

func targetOf(e text.Example) string   { return e.Target }
func featuresOf(e text.Example) string { return e.Features }

// column yields some fields of each example. It ends early if ctx is cancelled.
func column(ctx context.Context, corpus *text.Corpus, fields ...func(text.Example) string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for e := range corpus.All() {
			for _, field := range fields {
				if ctx.Err() != nil || !yield(field(e)) {
					return
				}
			}
		}
	}
}
