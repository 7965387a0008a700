package listen

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/schedule"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// Options say how sound is transcribed. The zero value suits most recordings.
type Options struct {
	// Language is the one that is spoken, as a code such as "de" or "pt-BR", or a name in English. Empty means the one
	// that a fine-tuned model names, if any, and otherwise, like "auto", to detect it.
	Language string
	// Translate writes the text in English.
	Translate bool
	// Prompt is text that Whisper takes to have come just before. It spells names and terms as they are spelt there.
	// It may fill half of the decoder's positions, which is about 150 words.
	Prompt string
	// Beam is the number of hypotheses, up to 32. Zero means 5.
	Beam int
	// Temperature, up to 1, is that of the first try. If it is positive, Beam samples are drawn, always the same.
	Temperature float64
	// Raw gives what the model first writes, with no checks.
	Raw bool
	// Scheduler, if set, shares the cores with other calls. No result changes.
	Scheduler *schedule.Scheduler
}

const usualBeam, maxBeam = 5, 32

// request is checked options, with what follows from them for a model.
type request struct {
	Options
	language int   // an id, or 0 to detect it
	prompt   []int // with the id that announces it
}

func newRequest(file *modelfile.Model, o Options) (r request, err error) {
	sound := file.Description.Sound
	if sound == nil {
		return r, errors.New("the model reads text, and cannot hear: import one that can, such as openai/whisper-base")
	}
	if err := cmp.Or(limits.Within("beam", o.Beam, 0, maxBeam), limits.Within("temperature", o.Temperature, 0, 1)); err != nil {
		return r, err
	}
	r.Options, r.Beam, r.Prompt = o, cmp.Or(o.Beam, usualBeam), text.Clean(strings.Join(strings.Fields(o.Prompt), " "))
	if sound.Whisper == nil {
		if o.Translate || r.Prompt != "" {
			err = errors.New("the model only transcribes: translation and a prompt need Whisper")
		}
		return r, err // it has one language, whose name it does not know
	}
	r.Translate = o.Translate || sound.Whisper.Translates
	if r.language, err = LanguageID(sound.Whisper, cmp.Or(o.Language, sound.Whisper.Language)); err != nil || r.Prompt == "" {
		return r, err
	}
	r.prompt = append([]int{sound.Whisper.Previous}, TextIDs(file, r.Prompt)...)
	if _, positions := file.Network.MostTokens(); len(r.prompt) > (positions+1)/2 {
		return r, errors.Errorf("the prompt has %d tokens, and the limit is %d", len(r.prompt)-1, (positions+1)/2-1)
	}
	return r, nil
}

// TextIDs returns those that Whisper would write for a text, which starts with a space. What looks like one of its
// special tokens, such as <|en|>, is spelt out.
func TextIDs(file *modelfile.Model, line string) (ids []int) {
	if line = strings.TrimSpace(line); line == "" {
		return nil
	}
	for part := range strings.SplitAfterSeq(" "+line, "<|") {
		ids = append(ids, file.Target.IDsOf(file.Target.Split(part))...)
	}
	return ids
}

// whisperCodes are those that differ from today's standard.
var whisperCodes = map[string]string{"jv": "jw", "nb": "no", "fil": "tl", "iw": "he", "cmn": "zh"}

// LanguageID returns the id of a language's code or name. It is 0 for none, or "auto", and for an English model.
func LanguageID(w *modelfile.Whisper, given string) (int, error) {
	name := strings.ToLower(strings.TrimSpace(given))
	code, _, _ := strings.Cut(strings.ReplaceAll(name, "_", "-"), "-")
	if code = cmp.Or(whisperCodes[code], code); name == "" || name == "auto" {
		return 0, nil
	}
	known := w.Languages
	if len(known) == 0 {
		known = map[string]int{"en": 0}
	}
	if id, ok := known[code]; ok {
		return id, nil
	}
	codes := slices.Sorted(maps.Keys(known))
	for _, code := range codes {
		if strings.ToLower(display.English.Languages().Name(language.Make(code))) == name {
			return known[code], nil
		}
	}
	return 0, errors.Errorf("the model does not know the language %.40q, only %s", given, strings.Join(codes, ", "))
}
