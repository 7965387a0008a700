package tokenize

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/segment"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/text/tokenizers"
	"github.com/pkg/errors"
)

// NetworkIDs are the ids of a pretrained network.
type NetworkIDs struct {
	SourceVocabulary, TargetVocabulary int
	// The decoder is fed Start and First, and stops at End. It never writes the Banned.
	Start, End    int
	First, Banned []int
}

// Import checks that a pretrained model's tokenisers suit its network.
func Import(from, to *tokenizers.Tokenizer, ids NetworkIDs) (Sides, error) {
	if from.Len() == 0 || to.Len() == 0 {
		return Sides{}, errors.New("a tokeniser is empty")
	}
	if frame := from.Encode(""); frame[len(frame)-1] != ids.End {
		return Sides{}, errors.Errorf("the end id is %d, but the tokeniser ends a source with %d", ids.End, frame[len(frame)-1])
	}
	source := importedSource{imported: imported{from, ids.SourceVocabulary, &ids}}
	source.languages = languagesOf(slices.DeleteFunc(from.Languages(), func(token string) bool { return !(Side{source}).Knows(token) }))
	return Sides{Side{source}, Side{imported{to, ids.TargetVocabulary, &ids}}}, cmp.Or(
		limits.Within("the source's unknown id", from.Unknown(), 0, ids.SourceVocabulary-1),
		limits.Within("the target's unknown id", to.Unknown(), 0, ids.TargetVocabulary-1),
	)
}

// imported is the tokeniser of a pretrained model, with as many ids as its network has.
type imported struct {
	*tokenizers.Tokenizer
	size int
	ids  *NetworkIDs
}

func (s imported) Len() int                                               { return s.size }
func (imported) Reserved() int                                            { return 0 }
func (imported) Unit() text.Unit                                          { return text.Subwords }
func (imported) WithoutUnseen(line string, _ bool) string                 { return line }
func (imported) Marks() []string                                          { return nil } // it writes "é" as such
func (imported) IsVerbatim() bool                                         { return true }
func (imported) WritesUnknown() bool                                      { return true }
func (s imported) TokensBefore(typed string) int                          { return len(s.Split(typed)) }
func (s imported) SplitDropout(line string, _ float64, _ uint64) []string { return s.Split(line) }

// Normalize has U+FFFD for what the model writes as its unknown token.
func (s imported) Normalize(line string) string {
	tokens := s.SpellOut(s.Split(line))
	for i, token := range tokens {
		if _, known := s.ID(token); !known {
			tokens[i] = Replacement
		}
	}
	return text.Clean(s.Join(tokens))
}

// controlTokens are the special tokens that frame and pad a source. The others, such as <extra_id_0> and <mask>,
// are meant to be typed.
var controlTokens = []string{"<s>", "</s>", "<pad>", "<unk>"}

func (s imported) Sentinels() []string {
	return slices.DeleteFunc(slices.Clone(s.Specials()), func(token string) bool { return slices.Contains(controlTokens, token) })
}

func (s imported) SpellOut(tokens []string) (spelt []string) {
	for _, token := range tokens {
		if !slices.Contains(controlTokens, token) {
			spelt = append(spelt, token)
			continue
		}
		rest := slices.DeleteFunc(s.Split(token[1:]), func(token string) bool { return s.Piece(token) == " " })
		spelt = append(append(spelt, s.Split(token[:1])...), rest...)
	}
	return spelt
}

func (s imported) FirstChanged(line string) string {
	for _, r := range line {
		if r > unicode.MaxASCII && segment.ChangesMeaning(r) && strings.TrimSpace(s.Join(s.Split(string(r)))) != string(r) {
			return string(r)
		}
	}
	return ""
}

func (s imported) ID(token string) (id int, known bool) {
	if id, known = s.Tokenizer.ID(token); id >= s.size {
		return s.Unknown(), false
	}
	return id, known
}

func (s imported) Special() SpecialIDs {
	return SpecialIDs{s.ids.Start, s.ids.End, s.ids.First}
}

func (s imported) Unwritable() []int {
	ids := slices.Clone(s.ids.Banned)
	for id := range s.size {
		if s.Token(id) == "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func (s imported) identity() []byte {
	data, _ := s.MarshalBinary() // it holds nothing that JSON cannot
	return fmt.Append(data, s.size, s.Special())
}

// importedSource splits a line as the encoder reads it: after the prefix, and in the tokeniser's frame.
type importedSource struct {
	imported
	prefix string
	// A multilingual model has no prefix, but may have a pair of its languages.
	languages []Language
	from, to  Language
}

func (s importedSource) identity() []byte {
	return append(s.imported.identity(), s.prefix+s.from.Token...)
}

// Split leaves out the end token, and gives a blank line no tokens at all.
func (s importedSource) Split(line string) []string {
	if strings.TrimSpace(line) == "" {
		return nil
	}
	if s.prefix != "" && !strings.HasSuffix(s.prefix, " ") {
		line = " " + line
	}
	tokens := s.Frame(s.imported.Split(s.prefix + line))
	tokens[0] = cmp.Or(s.from.Token, tokens[0])
	return tokens[:len(tokens)-1]
}

// opening counts the tokens, such as BART's <s>, that start every source.
func (s importedSource) opening() int { return len(s.Frame(nil)) - 1 }

func (s importedSource) SpellOut(tokens []string) []string {
	opening := min(s.opening(), len(tokens))
	return append(tokens[:opening:opening], s.imported.SpellOut(tokens[opening:])...)
}

func (s importedSource) TokensBefore(typed string) int {
	return s.opening() + s.imported.TokensBefore(strings.TrimSpace(s.prefix+" "+typed))
}

func (s importedSource) SplitDropout(line string, _ float64, _ uint64) []string { return s.Split(line) }
