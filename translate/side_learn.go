package translate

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

// learnSides makes the tokenisers and the vocabularies of a corpus, as a model format has them.
func learnSides(ctx context.Context, s Settings, corpus *text.Corpus, format int) (source, target learnt, err error) {
	sourceOptions := s.tokenizerOptions(s.SourceTokens, s.Normalize+s.NormalizeSource, format)
	targetOptions := s.tokenizerOptions(s.TargetTokens, s.Normalize, format)
	targetOptions.KeepSpaces = format > 1

	if s.JointVocabulary {
		// The shared subwords are learnt from the sources as they are after folding.
		fold := new(text.Tokenizer).With(sourceOptions).Normalize
		both := column(ctx, corpus, func(e text.Example) string { return fold(e.Source) }, targetOf)
		if target.Tokenizer, err = text.NewTokenizerContext(ctx, targetOptions, both); err == nil {
			source.Tokenizer = target.With(sourceOptions)
		}
	} else if source.Tokenizer, err = text.NewTokenizerContext(ctx, sourceOptions, column(ctx, corpus, sourceOf)); err == nil {
		target.Tokenizer, err = text.NewTokenizerContext(ctx, targetOptions, column(ctx, corpus, targetOf))
	}
	if err != nil {
		return source, target, err
	}
	empty, err := lookup.NewVocabulary(nil, lookup.VocabularyOptions{Reserved: reservedNames, Unknown: unknownID})
	if err != nil {
		return source, target, err
	}
	source.Vocabulary, target.Vocabulary = empty, empty
	return extendSides(ctx, s, corpus, source, target)
}

func (s Settings) tokenizerOptions(unit text.Unit, foldings string, format int) text.TokenizerOptions {
	options := text.TokenizerOptions{
		Unit:      unit,
		NFKC:      strings.Contains(foldings, "nfkc"),
		Lowercase: strings.Contains(foldings, "lowercase"),
		Legacy:    format == 1,
	}
	if unit == text.Subwords {
		options.Size = s.VocabularySize
	}
	return options
}

// extendSides adds the corpus's tokens to the vocabularies. Known tokens keep their ids.
func extendSides(ctx context.Context, s Settings, corpus *text.Corpus, source, target learnt) (learnt, learnt, error) {
	sourceTokens, sourceErr := source.deserving(s, "source", column(ctx, corpus, sourceOf))
	targetTokens, targetErr := target.deserving(s, "target", column(ctx, corpus, targetOf))
	features := map[string]int{}
	for tags := range column(ctx, corpus, featuresOf) {
		for _, token := range featureTokens(tags) {
			features[token]++
		}
	}
	if err := cmp.Or(errors.WithStack(ctx.Err()), sourceErr, targetErr); err != nil {
		return source, target, err
	}
	source.Vocabulary = source.Extend(append(sourceTokens, lookup.Commonest(features, 0, 1)...))
	if s.JointVocabulary {
		source.Vocabulary = source.Extend(targetTokens)
		target.Vocabulary = source.Vocabulary
	} else {
		target.Vocabulary = target.Extend(targetTokens)
	}
	return source, target, nil
}

// deserving returns the tokens that deserve an id: any learnt subwords, then the commonest tokens
// of lines. It fails if the side would be left with no token of any text.
func (s learnt) deserving(settings Settings, name string, lines iter.Seq[string]) ([]string, error) {
	split, limit, minCount := s.Split, settings.VocabularySize, settings.MinCount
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

func sourceOf(e text.Example) string   { return e.Source }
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
