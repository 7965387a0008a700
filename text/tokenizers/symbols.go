package tokenizers

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pkg/errors"
)

// While a text is normalised and cut, symbol i is replaced by the private-use character firstPrivate+i.
const (
	firstPrivate = 0xF0000
	maxSymbols   = 0xFFFE
)

// WithSymbols returns a tokeniser in which each of some characters is a token. The normaliser leaves them as they
// are, and they need no space beside them. New ids start at firstID, or after the last if that is higher.
// Only a tokeniser that has unknown characters, as those of T5 and Marian do, can take symbols.
func (t *Tokenizer) WithSymbols(symbols []rune, firstID int) (*Tokenizer, error) {
	d := t.def
	d.tokens = append(slices.Clone(d.tokens), make([]string, max(firstID-len(d.tokens), 0))...)
	for _, r := range symbols {
		if strings.ContainsRune(d.Symbols, r) {
			continue
		}
		if id, known := t.ID(string(r)); !known || id >= firstID {
			d.tokens = append(d.tokens, string(r))
		}
		d.Symbols += string(r)
	}
	return d.build()
}

// symbolCarrier swaps a tokeniser's symbols for characters that its normaliser and its pieces do not know.
type symbolCarrier struct {
	symbols []rune
	private map[rune]rune
}

func (d definition) symbolCarrier() (symbolCarrier, error) {
	c := symbolCarrier{[]rune(d.Symbols), map[rune]rune{}}
	if d.Symbols != "" && (d.Kind == bpeKind || d.Kind == bytesKind) || len(c.symbols) > maxSymbols {
		return c, errors.Errorf("a tokeniser of the kind %q cannot take %d symbols", d.Kind, len(c.symbols))
	}
	for i, r := range c.symbols {
		c.private[r] = firstPrivate + rune(i)
	}
	return c, nil
}

func (c symbolCarrier) hide(text string) string {
	if len(c.symbols) == 0 {
		return text
	}
	return strings.Map(func(r rune) rune {
		if private, isSymbol := c.private[r]; isSymbol {
			return private
		}
		if c.symbolOf(r) != r { // it would come back as a symbol
			return utf8.RuneError
		}
		return r
	}, text)
}

func (c symbolCarrier) symbolOf(r rune) rune {
	if i := int(r - firstPrivate); i >= 0 && i < len(c.symbols) {
		return c.symbols[i]
	}
	return r
}

// reveal makes a token of each character of an unknown token that has symbols in it.
func (c symbolCarrier) reveal(tokens []string, ids map[string]int) []string {
	if len(c.symbols) == 0 {
		return tokens
	}
	revealed := make([]string, 0, len(tokens))
	for _, token := range tokens {
		if _, known := ids[token]; known {
			revealed = append(revealed, token)
		} else {
			revealed = append(revealed, strings.Split(strings.Map(c.symbolOf, token), "")...)
		}
	}
	return revealed
}
