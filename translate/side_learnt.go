package translate

import (
	"cmp"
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

// learnt is a tokeniser and a vocabulary that were made from a corpus. Its JSON is in the model file.
type learnt struct {
	*text.Tokenizer    `json:"tokenizer"`
	*lookup.Vocabulary `json:"vocabulary"`
}

func (s learnt) unit() text.Unit    { return cmp.Or(s.Options().Unit, text.Words) }
func (learnt) special() specialIDs  { return specialIDs{start: startID, end: endID} }
func (learnt) Tidy(s string) string { return s }

// Piece has the space after a word.
func (s learnt) Piece(token string) string {
	if s.unit() == text.Words {
		return token + " "
	}
	return token
}

func (s learnt) marks() (marks []string) {
	for id := len(reservedNames); id < s.Len(); id++ {
		if token := s.Token(id); combines(token) {
			marks = append(marks, token)
		}
	}
	return marks
}

func (s learnt) check() error {
	if s.Tokenizer == nil || s.Vocabulary == nil {
		return errors.New("its tokeniser or its vocabulary is missing")
	}
	if s.Reserved() != len(reservedNames) || s.Unknown() != unknownID {
		return errors.Errorf("its vocabulary must start with %v", reservedNames)
	}
	return nil
}

// identity leaves out how the tokeniser treats odd characters, so that a model of format 1 can share
// an ensemble with a later one.
func (s learnt) identity() []byte {
	options := s.Options()
	options.Legacy, options.KeepSpaces = false, false
	data, _ := json.Marshal([]any{s.With(options), s.Vocabulary}) // neither part can fail
	return data
}

// isLike overlooks how the tokenisers of different model formats treat a few rare characters.
func (s learnt) isLike(t tokenizer) bool {
	other, ok := t.(learnt)
	if !ok {
		return false
	}
	a, b := s.Options(), other.Options()
	b.Legacy, b.KeepSpaces = a.Legacy, a.KeepSpaces
	for id := range s.Len() {
		if s.Token(id) != other.Token(id) {
			return false
		}
	}
	return a == b && s.Len() == other.Len()
}

// unwritable includes the features of a joint vocabulary.
func (s learnt) unwritable() []int {
	ids := []int{padID, startID, unknownID}
	for id := len(reservedNames); id < s.Len(); id++ {
		if isFeature(s.Token(id)) {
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

// withoutUnseen drops the invisible characters, such as direction marks and zero-width spaces, that
// no token of the vocabulary has. The tokenisers of format 1 read them as unknown tokens. For a model
// that copies, those stay that shape an unknown character, as in an emoji or a Persian word.
func (s learnt) withoutUnseen(line string, copies bool) string {
	if s.Options().Legacy || !strings.ContainsFunc(line, isInvisible) {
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

func (s learnt) hasCharacter(r rune) bool {
	for id := len(reservedNames); id < s.Len(); id++ {
		if strings.ContainsRune(s.Token(id), r) {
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
