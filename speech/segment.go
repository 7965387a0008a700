package speech

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/listen"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/rivo/uniseg"
)

// Word has the Text of one word, with the space before it, its Start and End in the recording, and its Probability.
type Word = translate.Word

// Segment is a sentence, or as much of one as suits a subtitle. Segments do not overlap.
type Segment struct {
	Start, End time.Duration
	// Text is one line: the Words joined, without the space before the first.
	Text  string
	Words []Word
	// These describe the window that it is from, as in a [translate.Transcript].
	Language                                           string
	LogProbability, NoSpeech, Compression, Temperature float64
}

// What ends a segment. The widths are in columns, of which a subtitle has two lines of 42.
const (
	longPause    = time.Second
	longestTime  = 7 * time.Second
	widest       = 84
	widestClause = widest / 2 // from which a comma ends one
)

func (c clip) segments() (segments []Segment) {
	words := c.timedWords()
	for from, to := 0, 0; from < len(words); from = to {
		for to = from + 1; to < len(words) && !endsBefore(words[from:to], words[to]); {
			to++
		}
		own := words[from:to:to]
		segments = append(segments, Segment{
			Start: own[0].Start, End: own[len(own)-1].End, Text: strings.TrimSpace(listen.Joined(own)), Words: own,
			Language: c.Language, LogProbability: c.LogProbability, NoSpeech: c.NoSpeech, Compression: c.Compression, Temperature: c.Temperature,
		})
	}
	return segments
}

// endsBefore reports whether a segment of some words should not take the next.
func endsBefore(words []Word, next Word) bool {
	text, last := listen.Joined(words), words[len(words)-1]
	mark, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, `"'”’»)」』`))
	width := uniseg.StringWidth(strings.TrimSpace(text))
	switch {
	case last.End == words[0].Start || next.End == next.Start: // a subtitle that lasts no time is never shown
		return false
	case next.Start-last.End >= longPause || next.End-words[0].Start > longestTime || width+uniseg.StringWidth(next.Text) > widest:
		return true
	case unicode.Is(unicode.Sentence_Terminal, mark):
		first, _ := utf8.DecodeRuneInString(strings.TrimSpace(next.Text))
		isAbbreviation := mark == '.' && next.Start == last.End && (len(last.Text) <= len(" Mrs.") || unicode.IsLower(first))
		return !isAbbreviation
	}
	return unicode.Is(unicode.Terminal_Punctuation, mark) && width >= widestClause
}

// pauseInWord is the longest pause that can lie within a word.
const pauseInWord = stepsPerSecond / 4

// timedWords returns the words with their times in the recording. The model's own leave no gaps, so each word is cut back to
// the longest stretch of speech in its time.
func (c clip) timedWords() []Word {
	words := make([]Word, len(c.Words))
	for i, w := range c.Words {
		first := c.stepAt(w.Start)
		if from, to := c.part(first, c.stepAt(w.End)).longestSpeech(); to > from {
			w.Start, w.End = time.Duration(first+from)*stepTime, time.Duration(first+to)*stepTime
		}
		w.Start, w.End = c.start()+w.Start, c.start()+w.End
		words[i] = w
	}
	if len(words) > 0 { // a window starts between two words
		if first, _ := utf8.DecodeRuneInString(words[0].Text); first != ' ' && !listen.IsUnspaced(first) {
			words[0].Text = " " + words[0].Text
		}
	}
	return words
}

func (w window) longestSpeech() (from, to int) {
	start, end := 0, -pauseInWord
	for first, last := range w.runs(true) {
		if first-end >= pauseInWord {
			start = first
		}
		if end = last; end-start > to-from {
			from, to = start, end
		}
	}
	return from, to
}
