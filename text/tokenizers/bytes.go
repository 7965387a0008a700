package tokenizers

import (
	"strings"
	"unicode/utf8"
)

// plainBytes is ByT5's scheme. Each byte is a token, named by the character that has its number.
type plainBytes struct{}

func (plainBytes) normalize(text string) string { return text }

func (plainBytes) cut(tokens []string, text string) []string {
	for _, b := range []byte(text) {
		tokens = append(tokens, string(rune(b)))
	}
	return tokens
}

func (plainBytes) piece(token string) string {
	if r, size := utf8.DecodeRuneInString(token); size == len(token) && r <= 0xff {
		return string([]byte{byte(r)})
	}
	return token // an added one
}

func (p plainBytes) join(tokens []string) string { return joinPieces(p, tokens) }
func (plainBytes) mend(text string) string       { return strings.ToValidUTF8(text, "") }
