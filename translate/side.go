package translate

import (
	"encoding/json"
	"strings"
	"unicode"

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

// identity is equal for sides that give their ids the same meaning. It leaves out how the tokeniser
// treats odd characters, so that a model of format 1 can share an ensemble with a later one.
func (s side) identity() []byte {
	options := s.Tokenizer.Options()
	options.Legacy, options.KeepSpaces = false, false
	data, _ := json.Marshal(side{s.Tokenizer.With(options), s.Vocabulary}) // neither part can fail
	return data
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

// split returns the tokens of a text that a model is given, and that it may copy from or to.
func (s side) split(line string, copies bool) []string {
	tokens := s.Tokenizer.Split(s.withoutUnseen(line, copies))
	if copies {
		return s.joinUnknown(tokens)
	}
	return tokens
}

// withoutUnseen drops the invisible characters, such as direction marks and zero-width spaces, that
// no token of the vocabulary has. The tokenisers of format 1 read them as unknown tokens. For a model
// that copies, those stay that shape an unknown character, as in an emoji or a Persian word.
func (s side) withoutUnseen(line string, copies bool) string {
	if s.Tokenizer.Options().Legacy || !strings.ContainsFunc(line, isInvisible) {
		return line
	}
	answers := map[rune]bool{}
	seen := func(r rune) bool {
		if _, asked := answers[r]; !asked {
			answers[r] = s.hasCharacter(r)
		}
		return answers[r]
	}
	visible := ' ' // the latest
	return strings.Map(func(r rune) rune {
		if !isInvisible(r) {
			visible = r
			return r
		}
		shapesUnknown := copies && isShaping(r) && !unicode.IsSpace(visible) && !seen(visible)
		if shapesUnknown || seen(r) {
			return r
		}
		return -1
	}, line)
}

// isShaping holds for joiners, variation selectors, and the tags that follow a flag.
func isShaping(r rune) bool {
	return unicode.In(r, unicode.Join_Control, unicode.Variation_Selector) || r >= 0xE0020 && r <= 0xE007F
}

func (s side) hasCharacter(r rune) bool {
	for id := len(reservedNames); id < s.Vocabulary.Len(); id++ {
		if strings.ContainsRune(s.Vocabulary.Token(id), r) {
			return true
		}
	}
	return false
}

// isInvisible leaves out white space, and the few format characters that are drawn, such as the
// Arabic number sign.
func isInvisible(r rune) bool {
	if r < unicode.MaxLatin1 && r != '\u00ad' { // the soft hyphen is the only format character here
		return unicode.IsControl(r) && !unicode.IsSpace(r)
	}
	return !unicode.Is(unicode.Prepended_Concatenation_Mark, r) &&
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
