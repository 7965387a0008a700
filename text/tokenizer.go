package text

import (
	"cmp"
	"encoding/json"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/pkg/errors"
	"golang.org/x/text/unicode/norm"
)

// Unit says what a token is.
type Unit string

const (
	// Words are separated by white space. They suit symbols such as phones too.
	Words Unit = "words"
	// Characters are the code points of the text in NFC, spaces included.
	Characters Unit = "characters"
	// Decomposed are the code points in NFD: é is two tokens, and 한 is its three letters.
	Decomposed Unit = "decomposed"
	// Subwords are learnt by byte-pair encoding over characters. A token that
	// begins a word starts with a space.
	Subwords Unit = "subwords"
)

// TokenizerOptions are the settings of a [Tokenizer].
type TokenizerOptions struct {
	// Unit defaults to Words.
	Unit Unit `json:"unit"`
	// Size is the number of subwords to learn, characters included; 0 means
	// 8,000. A small corpus gives fewer, and every character is always kept.
	Size int `json:"size,omitempty"`
	// NFKC folds compatibility characters, such as ligatures and full-width forms.
	NFKC bool `json:"nfkc,omitempty"`
	// Lowercase turns the text to lower case.
	Lowercase bool `json:"lowercase,omitempty"`
}

// Tokenizer cuts text into tokens and joins them again. It is safe for
// concurrent use and is saved as JSON. The zero value splits words.
type Tokenizer struct {
	options  TokenizerOptions
	subwords *subwords // nil for other units
}

// NewTokenizer returns a tokeniser. Only Subwords reads lines, once, and the
// result does not depend on their order; for other units lines may be nil.
func NewTokenizer(options TokenizerOptions, lines iter.Seq[string]) (*Tokenizer, error) {
	if err := options.check(); err != nil {
		return nil, err
	}
	t := &Tokenizer{options: options}
	if options.Unit == Subwords {
		if lines == nil {
			return nil, errors.New("subwords need text to learn from")
		}
		counts := map[string]int{}
		for line := range lines {
			for piece := range pieces(t.Normalize(line)) {
				counts[piece]++
			}
		}
		t.subwords = learnSubwords(counts, cmp.Or(options.Size, 8000))
	}
	return t, nil
}

func (o TokenizerOptions) check() error {
	if !slices.Contains([]Unit{"", Words, Characters, Decomposed, Subwords}, o.Unit) {
		return errors.Errorf("unknown token unit %q: use words, characters, decomposed or subwords", o.Unit)
	}
	if o.Size < 0 {
		return errors.Errorf("the number of subwords is negative: %d", o.Size)
	}
	return nil
}

// Options returns the settings that the tokeniser was made with.
func (t *Tokenizer) Options() TokenizerOptions { return t.options }

// Normalize returns s as Split sees it: after [Clean] and the folding that the
// options ask for, with U+FFFD for bytes that are not UTF-8.
func (t *Tokenizer) Normalize(s string) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	if t.options.NFKC {
		s = norm.NFKC.String(s)
	}
	if t.options.Lowercase {
		s = strings.ToLower(s)
	}
	return Clean(s)
}

// Split returns the tokens of s.
func (t *Tokenizer) Split(s string) []string { return t.SplitDropout(s, 0, 0) }

// SplitDropout is Split with BPE-dropout: each time a merge could apply, it is
// passed over with probability rate. The result is a function of the arguments.
// Units other than Subwords ignore rate and seed.
func (t *Tokenizer) SplitDropout(s string, rate float64, seed uint64) []string {
	s = t.Normalize(s)
	switch t.options.Unit {
	case Characters:
		return strings.Split(s, "")
	case Decomposed:
		return strings.Split(norm.NFD.String(s), "")
	case Subwords:
		var drop func() bool
		if rate > 0 {
			random := rand.New(rand.NewPCG(seed, seed))
			drop = func() bool { return random.Float64() < rate }
		}
		return t.subwords.split(s, drop)
	}
	return strings.Fields(s)
}

// Join turns tokens back into ordinary text, in NFC. With Words and Subwords,
// all white space comes back as single spaces.
func (t *Tokenizer) Join(tokens []string) string {
	if cmp.Or(t.options.Unit, Words) == Words {
		return Clean(strings.Join(tokens, " "))
	}
	return Clean(strings.Join(tokens, ""))
}

// Symbols returns the learnt subwords: the characters in order, then the results
// of the merges. Split gives no other token, except for unseen characters, so
// they are the vocabulary to use. It returns nil for other units.
func (t *Tokenizer) Symbols() []string {
	if t.subwords == nil {
		return nil
	}
	return slices.Clone(t.subwords.symbols)
}

// savedTokenizer is the JSON form. A merge is a pair of indices into the
// symbols, which are the alphabet's characters and then each new result.
type savedTokenizer struct {
	TokenizerOptions
	Alphabet string `json:"alphabet,omitempty"`
	Merges   []pair `json:"merges,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (t Tokenizer) MarshalJSON() ([]byte, error) {
	saved := savedTokenizer{TokenizerOptions: t.options}
	if t.subwords != nil {
		saved.Alphabet, saved.Merges = t.subwords.alphabet, t.subwords.merges
	}
	return json.Marshal(saved)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Tokenizer) UnmarshalJSON(data []byte) error {
	var saved savedTokenizer
	if err := json.Unmarshal(data, &saved); err != nil {
		return errors.Wrap(err, "tokeniser")
	}
	if err := saved.check(); err != nil {
		return err
	}
	loaded := Tokenizer{options: saved.TokenizerOptions}
	if saved.Unit == Subwords {
		loaded.subwords = newSubwords(saved.Alphabet)
		for i, merge := range saved.Merges {
			if !loaded.subwords.canMerge(merge) {
				return errors.Errorf("tokeniser: merge %d, %v, is not valid", i, merge)
			}
			loaded.subwords.addMerge(merge)
		}
	}
	*t = loaded
	return nil
}

// SplitFeatures returns the tags in a features column such as "V;PST;3;SG".
// Semicolons and white space separate them.
func SplitFeatures(features string) []string {
	return strings.FieldsFunc(Clean(features), func(r rune) bool { return r == ';' || unicode.IsSpace(r) })
}
