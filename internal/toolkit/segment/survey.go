package segment

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/text"
)

// The kinds of source that a corpus can have.
const (
	Words     = "words"
	Sentences = "sentences"
	Passages  = "passages"
)

// Survey says what a model was trained on. Its JSON is in the model file.
type Survey struct {
	// Sources is Words, Sentences or Passages.
	Sources string `json:"sources"`
	// Translation says that the targets say all that their sources say: they are about as long, and keep their spans.
	Translation bool `json:"translation,omitempty"`
	// Repeats says that targets often have a phrase many times in a row, as in "left left left left".
	Repeats bool `json:"repeats,omitempty"`
	// Tasks are what the sources start with, such as "to formal:" or "<2de>", if nearly all start with one.
	Tasks []string `json:"tasks,omitempty"`
	// Entities are those, such as "&apos;", that the sources often have. A tokenised corpus spells its quotes so.
	Entities []string `json:"entities,omitempty"`
}

const (
	// usually is the share of the pairs that must agree. Some single sentences look like two.
	usually = 0.85
	// maxTasks tells tasks from other words before a colon, such as the names of speakers.
	maxTasks = 64
	// A model learns an entity that its sources have so many times, and at least once in so many pairs.
	fewestEntities, pairsPerEntity = 5, 1000
)

var taskPattern = regexp.MustCompile(`^(?:>>\w+<<|<\w+>|__\w+__|\pL[\pL\pN ]{0,60}:)`)

// SurveyOf looks at some pairs of a corpus.
func SurveyOf(pairs iter.Seq[text.Example]) Survey {
	examples := slices.Collect(pairs)
	s := Survey{Sources: Words, Tasks: tasksOf(examples)}
	var several, worded, alike, kept, lost, repeating int
	entities := map[string]int{}
	for _, e := range examples {
		source := e.Source[len(s.TaskOf(e.Source)):]
		source = source[:min(len(source), text.MaxLineBytes)]
		if len(sentencesIn(plainOf(Rules{Protect: true}.itemize(text.Passage{{Text: source}})), false)) > 1 {
			several++
		}
		if isWorded(source) {
			worded++
		}
		if MostRepeatedWords(e.Target) > UsualRepeats {
			repeating++
		}
		// Chinese has about a third of the characters of its English, but as many bytes.
		if len(e.Target) <= 3*len(source) && len(source) <= 3*len(e.Target) {
			alike++
		}
		for from, to := range spans(source, nil) {
			switch {
			case source[from] == '&': // a translation need not have the quotes of its source
				entities[source[from:to]]++
			case strings.Contains(e.Target, source[from:to]):
				kept++
			default:
				lost++
			}
		}
	}
	share := func(count int) float64 { return float64(count) / float64(len(examples)) }
	if share(several) > 1-usually {
		s.Sources = Passages
	} else if share(worded) >= 0.5 {
		s.Sources = Sentences
	}
	s.Translation = share(alike) >= usually && (kept >= lost || share(lost) < 0.01)
	s.Repeats = repeating > 1 && share(repeating) >= 0.01
	maps.DeleteFunc(entities, func(_ string, count int) bool { return count < max(fewestEntities, len(examples)/pairsPerEntity) })
	s.Entities = slices.Sorted(maps.Keys(entities))
	return s
}

// isWorded tells a sentence from a word, a name, and a row of letters, phones or numbers.
func isWorded(source string) bool {
	words, unspaced := 0, 0
	for atom := range atoms(source) {
		if isUnspaced(firstRune(atom)) {
			unspaced++
		} else if utf8.RuneCountInString(atom) >= 3 && hasLetter(atom) && atom != strings.ToUpper(atom) || isCaselessWord(atom) {
			words++
		}
	}
	return words >= 2 && strings.Count(strings.TrimSpace(source), " ") >= 2 || unspaced >= 12 || unspaced > 0 && strings.ContainsAny(source, "。！？")
}

// isCaselessWord holds for a word in a script such as Arabic or Devanagari.
func isCaselessWord(atom string) bool {
	return utf8.RuneCountInString(atom) >= 2 && hasLetter(atom) && strings.ToUpper(atom) == strings.ToLower(atom)
}

func tasksOf(examples []text.Example) []string {
	counts := map[string]int{}
	for _, e := range examples {
		if task := taskPattern.FindString(e.Source); task != "" {
			counts[task]++
		}
	}
	maps.DeleteFunc(counts, func(_ string, count int) bool { return count < min(2, len(examples)) })
	total := 0
	for _, count := range counts {
		total += count
	}
	if len(counts) > maxTasks || float64(total) < usually*float64(len(examples)) {
		return nil
	}
	return slices.Sorted(maps.Keys(counts))
}

// TaskOf returns the task that a source starts with, or "".
func (s Survey) TaskOf(source string) string {
	if task := taskPattern.FindString(source); len(s.Tasks) > 0 && slices.Contains(s.Tasks, task) {
		return task
	}
	return ""
}
