package translate

import (
	"context"
	"iter"
	"strings"

	"github.com/gorgoseq/gorgoseq/lookup"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// The reserved ids, which are the same on both sides.
const (
	padID = iota
	startID
	endID
	unknownID
)

var reservedNames = []string{"<pad>", "<s>", "</s>", "<unk>"}

// featurePrefix sets a feature's tag apart in the vocabulary: no token of any text is a line feed
// followed by more.
const featurePrefix = "\n"

// side turns the source's or the target's text into ids, and back.
type side struct {
	Tokenizer  *text.Tokenizer    `json:"tokenizer"`
	Vocabulary *lookup.Vocabulary `json:"vocabulary"`
}

func (s side) check() error {
	if s.Tokenizer == nil || s.Vocabulary == nil {
		return errors.New("its tokeniser or its vocabulary is missing")
	}
	if s.Vocabulary.Reserved() != len(reservedNames) || s.Vocabulary.Unknown() != unknownID {
		return errors.Errorf("its vocabulary must start with %v", reservedNames)
	}
	return nil
}

// unwritable lists the ids that must never be generated. A joint vocabulary has features among them.
func (s side) unwritable() []int {
	ids := []int{padID, startID, unknownID}
	for id := len(reservedNames); id < s.Vocabulary.Len(); id++ {
		if isFeature(s.Vocabulary.Token(id)) {
			ids = append(ids, id)
		}
	}
	return ids
}

func featureTokens(features string) []string {
	tags := text.SplitFeatures(strings.ToValidUTF8(features, "\uFFFD"))
	for i, tag := range tags {
		tags[i] = featurePrefix + tag
	}
	return tags
}

func isFeature(token string) bool { return len(token) > 1 && strings.HasPrefix(token, featurePrefix) }

// display returns a token as results show it: a feature is in brackets.
func display(token string) string {
	if isFeature(token) {
		return "[" + token[len(featurePrefix):] + "]"
	}
	return token
}

// learnSides makes the tokenisers and the vocabularies of a corpus.
func learnSides(ctx context.Context, s Settings, corpus *text.Corpus) (source, target side, err error) {
	sources, targets := column(corpus, sourceOf), column(corpus, targetOf)
	if s.JointVocabulary {
		source.Tokenizer, err = s.tokenizer(s.SourceTokens, column(corpus, sourceOf, targetOf))
		target.Tokenizer = source.Tokenizer
	} else if source.Tokenizer, err = s.tokenizer(s.SourceTokens, sources); err == nil {
		target.Tokenizer, err = s.tokenizer(s.TargetTokens, targets)
	}
	if err != nil {
		return source, target, err
	}
	empty, err := lookup.NewVocabulary(nil, lookup.VocabularyOptions{Reserved: reservedNames, Unknown: unknownID})
	if err != nil {
		return source, target, err
	}
	source.Vocabulary = empty.Extend(source.Tokenizer.Symbols())
	target.Vocabulary = empty.Extend(target.Tokenizer.Symbols())
	return extendSides(ctx, s, corpus, source, target)
}

// extendSides adds the corpus's tokens to the vocabularies. Known tokens keep their ids.
func extendSides(ctx context.Context, s Settings, corpus *text.Corpus, source, target side) (side, side, error) {
	sourceTokens := source.commonest(s, column(corpus, sourceOf))
	targetTokens := target.commonest(s, column(corpus, targetOf))
	features := map[string]int{}
	for e := range corpus.All() {
		for _, token := range featureTokens(e.Features) {
			features[token]++
		}
	}
	source.Vocabulary = source.Vocabulary.Extend(append(sourceTokens, lookup.Commonest(features, 0, 1)...))
	if s.JointVocabulary {
		source.Vocabulary = source.Vocabulary.Extend(targetTokens)
		target.Vocabulary = source.Vocabulary
	} else {
		target.Vocabulary = target.Vocabulary.Extend(targetTokens)
	}
	return source, target, errors.WithStack(ctx.Err())
}

// commonest returns the tokens of lines that deserve an id. Subwords have theirs from the
// tokeniser, so only a character can be new.
func (s side) commonest(settings Settings, lines iter.Seq[string]) []string {
	counts := map[string]int{}
	if s.Tokenizer.Options().Unit == text.Subwords {
		for line := range lines {
			for character := range strings.SplitSeq(strings.Join(strings.Fields(s.Tokenizer.Normalize(line)), ""), "") {
				counts[character]++
			}
		}
		return lookup.Commonest(counts, 0, 1)
	}
	for line := range lines {
		for _, token := range s.Tokenizer.Split(line) {
			counts[token]++
		}
	}
	return lookup.Commonest(counts, settings.VocabularySize, settings.MinCount)
}

func (s Settings) tokenizer(unit text.Unit, lines iter.Seq[string]) (*text.Tokenizer, error) {
	options := text.TokenizerOptions{
		Unit:      unit,
		NFKC:      strings.Contains(s.Normalize, "nfkc"),
		Lowercase: strings.Contains(s.Normalize, "lowercase"),
	}
	if unit == text.Subwords {
		options.Size = s.VocabularySize
	}
	return text.NewTokenizer(options, lines)
}

func sourceOf(e text.Example) string { return e.Source }
func targetOf(e text.Example) string { return e.Target }

// column yields some fields of each example.
func column(corpus *text.Corpus, fields ...func(text.Example) string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for e := range corpus.All() {
			for _, field := range fields {
				if !yield(field(e)) {
					return
				}
			}
		}
	}
}
