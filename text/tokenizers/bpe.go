package tokenizers

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// byteBPE is BART's scheme, which is GPT-2's: byte-pair encoding over the bytes of each word.
type byteBPE struct {
	merger
	byteIDs     [256]int32 // -1 for a byte that the vocabulary lacks, which is dropped
	prefixSpace bool
}

// byteNames has the character by which tokens show each byte, and namedBytes is its inverse. A byte that
// is visible in Latin-1 is shown as that character, and the others in order from U+0100: a space is Ġ.
var byteNames, namedBytes = func() (names [256]rune, bytes map[rune]byte) {
	bytes, spare := map[rune]byte{}, rune(0x100)
	for b := range rune(256) {
		if names[b] = b; b <= ' ' || b >= 0x7f && b <= 0xa0 || b == 0xad {
			names[b], spare = spare, spare+1
		}
		bytes[names[b]] = byte(b)
	}
	return names, bytes
}()

func newByteBPE(tokens []string, ids map[string]int, merges []merge, prefixSpace bool) (*byteBPE, error) {
	listed, err := listedMerger(tokens, merges)
	b := &byteBPE{merger: listed, prefixSpace: prefixSpace}
	for value, name := range byteNames {
		id, known := ids[string(name)]
		if b.byteIDs[value] = int32(id); !known {
			b.byteIDs[value] = -1
		}
	}
	return b, err
}

func (*byteBPE) normalize(text string) string { return text }

func (b *byteBPE) cut(tokens []string, text string) []string {
	if b.prefixSpace && !strings.HasPrefix(text, " ") {
		text = " " + text
	}
	for text != "" {
		length := wordLength(text)
		tokens, text = b.cutWord(tokens, text[:length]), text[length:]
	}
	return tokens
}

func (b *byteBPE) cutWord(tokens []string, word string) []string {
	ids := make([]int32, 0, len(word))
	for _, value := range []byte(word) {
		if id := b.byteIDs[value]; id >= 0 {
			ids = append(ids, id)
		}
	}
	return b.apply(tokens, ids)
}

func (*byteBPE) piece(token string) string {
	bytes := make([]byte, 0, len(token))
	for _, r := range token {
		b, isName := namedBytes[r]
		if !isName {
			return token // an added one
		}
		bytes = append(bytes, b)
	}
	return string(bytes)
}

func (b *byteBPE) join(tokens []string) string { return joinPieces(b, tokens) }

// mend writes one U+FFFD for each broken character, where package strings would write one for each run of them.
func (*byteBPE) mend(text string) string {
	if !utf8.ValidString(text) {
		text, _ = unicode.UTF8.NewDecoder().String(text) // it replaces, and never fails
	}
	return text
}
