package listen

import (
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/internal/mel"
	"github.com/gorgoseq/gorgoseq/text"
)

// Word is a word with its punctuation or, in a language that is written without spaces, a few characters.
type Word struct {
	// Text starts with the space before it, if there is one.
	Text       string
	Start, End time.Duration
	// Probability is the mean of the model's probabilities of its tokens.
	Probability float64
}

// Joined is the text of words, with any space before the first.
func Joined(words []Word) string {
	var text strings.Builder
	for _, w := range words {
		text.WriteString(w.Text)
	}
	return text.String()
}

func textOf(words []Word) string { return strings.TrimSpace(Joined(words)) }

// IsUnspaced reports whether a character is of a script that is written without spaces between its words.
func IsUnspaced(r rune) bool {
	isFullWidth := r >= 0x3000 && r <= 0x30ff || r >= 0xff00 && r <= 0xff9f // punctuation and marks too
	return isFullWidth || unicode.In(r, unicode.Han, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan)
}

// words joins tokens, and times them by their attention. That has one more row, for the end, unless the text was cut off.
func (l Listener) words(ids []int, scores []float64, attention [][]float64) (words []Word) {
	side, starts := l.File.Target, startsOf(attention)
	timeOf := func(token int) time.Duration {
		return time.Duration(starts[min(token, len(starts)-1)]*l.stride()) * time.Second / mel.PerSecond
	}
	pieces := make([]string, len(ids))
	for i, id := range ids {
		if pieces[i] = side.Piece(side.Token(id)); side.Unit() == text.Words {
			pieces[i] = " " + strings.TrimSpace(pieces[i])
		}
	}
	for from, to := 0, 0; from < len(ids); from = to {
		for to = from + 1; to < len(ids) && !startsWord(strings.Join(pieces[from:to], ""), pieces[to]); {
			to++
		}
		w := Word{Text: spelt(pieces[from:to]), Start: timeOf(from), End: timeOf(to)}
		for _, score := range scores[from:to] {
			w.Probability += math.Exp(score) / float64(to-from)
		}
		if w.Text != "" {
			words = append(words, w)
		}
	}
	return words
}

// startsWord reports whether a piece begins a new word, after the pieces of one so far.
func startsWord(word, piece string) bool {
	first, _ := utf8.DecodeRuneInString(piece)
	last, _ := utf8.DecodeLastRuneInString(word)
	switch {
	case strings.TrimSpace(word) == "":
		return false
	case unicode.IsSpace(first):
		return true
	case last == utf8.RuneError || unicode.In(first, unicode.P, unicode.M):
		return false
	}
	return IsUnspaced(first) || IsUnspaced(last) // a foreign word or a number stays whole
}

// spelt returns the text of a word's pieces, in one line, with one space before it or none.
func spelt(pieces []string) string {
	raw := strings.ToValidUTF8(strings.Join(pieces, ""), "\uFFFD")
	word := text.Clean(strings.Join(strings.Fields(raw), " "))
	if first, _ := utf8.DecodeRuneInString(raw); word != "" && unicode.IsSpace(first) {
		return " " + word
	}
	return word
}

// startsOf returns the position at which each token starts, and then the number of positions. It is dynamic time
// warping: the path through attention [tokens][positions], never backwards, that gathers the most of it.
func startsOf(attention [][]float64) []int {
	if len(attention) == 0 {
		return []int{0}
	}
	positions, totals := len(attention[0]), standardised(attention)
	at := func(token, position int) float64 {
		if token < 0 || position < 0 {
			return math.Inf(-1)
		}
		return totals[token][position]
	}
	for i, row := range totals {
		for t := range row {
			if i+t > 0 {
				row[t] += max(at(i-1, t-1), at(i-1, t), at(i, t-1))
			}
		}
	}
	starts := append(make([]int, len(totals)), positions)
	for i, t := len(totals)-1, positions-1; i > 0; {
		starts[i] = t
		switch best := max(at(i-1, t-1), at(i-1, t), at(i, t-1)); best {
		case at(i-1, t-1):
			i, t = i-1, t-1
		case at(i-1, t):
			i--
		default:
			t--
		}
	}
	return starts
}

// standardised gives each position a mean of 0 and a deviation of 1 over the tokens, so that one which draws
// every token's attention counts for no more than the others.
func standardised(attention [][]float64) [][]float64 {
	result, count := make([][]float64, len(attention)), float64(len(attention))
	for i := range result {
		result[i] = make([]float64, len(attention[0]))
	}
	for t := range attention[0] {
		var mean, variance float64
		for _, row := range attention {
			mean += row[t] / count
		}
		for _, row := range attention {
			variance += (row[t] - mean) * (row[t] - mean) / count
		}
		for i, row := range attention {
			if variance > 0 {
				result[i][t] = (row[t] - mean) / math.Sqrt(variance)
			}
		}
	}
	return result
}
