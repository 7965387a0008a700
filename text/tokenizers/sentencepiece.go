package tokenizers

import (
	"regexp"
	"strings"
	"unicode"
)

// wordMark stands for a space in SentencePiece's pieces.
const wordMark = "▁"

// cutter is a model that cuts marked text into pieces.
type cutter interface {
	cut(tokens []string, text string) []string
}

// markedWords is T5's scheme, as the library "tokenizers" has it: a model cuts each word apart.
type markedWords struct {
	model cutter
	rules charsMap
}

// normalize applies the rules. They come from a file, so their result may not be valid UTF-8.
func (w markedWords) normalize(text string) string {
	return strings.ToValidUTF8(w.rules.byClusters(text), "\uFFFD")
}

func (w markedWords) cut(tokens []string, text string) []string {
	for word := range strings.FieldsSeq(text) {
		tokens = w.cutAtMarks(tokens, word)
	}
	return tokens
}

func (w markedWords) cutAtMarks(tokens []string, text string) []string {
	for part := range strings.SplitSeq(strings.TrimPrefix(text, wordMark), wordMark) {
		tokens = w.model.cut(tokens, wordMark+part)
	}
	return tokens
}

func (markedWords) piece(token string) string { return strings.ReplaceAll(token, wordMark, " ") }
func (markedWords) mend(text string) string   { return text }

func (w markedWords) join(tokens []string) string {
	if len(tokens) == 0 {
		return ""
	}
	return strings.ReplaceAll(tokens[0], wordMark, "") + joinPieces(w, tokens[1:])
}

// spacedWords is the scheme of NLLB, mBART-50 and Pegasus. It is T5's, but only a plain space parts
// words, and one at the end is a token unless it is trimmed.
type spacedWords struct {
	markedWords
	trimsEnd bool
}

var spaces = regexp.MustCompile(" {2,}")

func (s spacedWords) normalize(text string) string {
	if text = s.markedWords.normalize(text); s.trimsEnd {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return spaces.ReplaceAllString(text, " ")
}

func (s spacedWords) cut(tokens []string, text string) []string {
	return s.cutAtMarks(tokens, strings.ReplaceAll(text, " ", wordMark))
}

// sentencePiece is the scheme of Marian and M2M100: text as the library SentencePiece cuts it. Marian's may
// start with a language code such as >>de<<.
type sentencePiece struct {
	model    cutter
	hasCodes bool
	rules    charsMap
}

// normalize does nothing: cut applies the rules, after it has taken off the language code.
func (sentencePiece) normalize(text string) string { return text }

func (s sentencePiece) cut(tokens []string, text string) []string {
	if code, rest, closed := strings.Cut(text, "<<"); s.hasCodes && closed && strings.HasPrefix(code, ">>") {
		tokens, text = append(tokens, code+"<<"), rest
	}
	return s.model.cut(tokens, s.marked(text))
}

// marked applies the rules, and starts each word with one mark in place of the spaces before it.
func (s sentencePiece) marked(text string) string {
	var normal strings.Builder
	normal.WriteString(" ")
	for text != "" {
		var replacement string
		if replacement, text = s.rules.longest(text); strings.HasSuffix(normal.String(), " ") {
			replacement = strings.TrimLeft(replacement, " ")
		}
		normal.WriteString(replacement)
	}
	marked := strings.ReplaceAll(strings.ToValidUTF8(normal.String(), "\uFFFD"), " ", wordMark)
	return strings.TrimRight(marked, wordMark)
}

func (sentencePiece) piece(token string) string { return strings.ReplaceAll(token, wordMark, " ") }
func (sentencePiece) mend(text string) string   { return text }

func (s sentencePiece) join(tokens []string) string {
	return strings.TrimFunc(joinPieces(s, tokens), isPythonSpace)
}
