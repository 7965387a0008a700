package serve

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/document"
	"github.com/pkg/errors"
	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

func serveLibreText(x *exchange) error {
	r, j, err := x.readLibreJob()
	if err != nil {
		return err
	}
	if r.Q.list == nil {
		return errors.New("the request has no q, which is the text to translate")
	}
	if err := j.addTexts(r.Q.list...); err != nil {
		return err
	}
	var translations []string
	alternatives := slices.Repeat([][]string{{}}, len(j.inputs))
	switch r.Format {
	case "", "text":
		j.options.NBest += r.alternatives
		j.options.Beam = max(j.options.Beam, j.options.NBest)
		results, err := x.runAll(j)
		if err != nil {
			return err
		}
		for i, result := range results {
			translations = append(translations, result.Text())
			for _, h := range result.Hypotheses[1:min(len(result.Hypotheses), 1+r.alternatives)] {
				if !h.HasUnknown { // which this protocol could not point out
					alternatives[i] = append(alternatives[i], h.Text)
				}
			}
		}
	case "html": // which has no alternatives in LibreTranslate either
		if translations, err = x.runDocuments(j, document.HTML); err != nil {
			return err
		}
	default:
		return errors.Errorf("format must be text or html, not %.20q", r.Format)
	}

	answer := map[string]any{"translatedText": oneOrAll(translations, r.Q.isList)}
	if r.alternatives > 0 {
		answer["alternatives"] = oneOrAll(alternatives, r.Q.isList)
	}
	if r.Source == "auto" {
		// Nothing is detected: this is the only language that the model reads.
		assumed := map[string]any{"language": cmp.Or(j.source, "und"), "confidence": 0}
		answer["detectedLanguage"] = oneOrAll(slices.Repeat([]any{assumed}, len(j.inputs)), r.Q.isList)
	}
	return x.write(answer)
}

func oneOrAll[T any](items []T, isList bool) any {
	if isList {
		return append([]T{}, items...)
	}
	return items[0]
}

func serveLibreFile(x *exchange) error {
	r, j, err := x.readLibreJob()
	if err != nil {
		return err
	}
	format, isDocument := document.FormatOf(r.fileName)
	switch {
	case r.fileName == "":
		return errors.New("the request has no file: send it as multipart/form-data")
	case !isDocument && !strings.EqualFold(path.Ext(r.fileName), ".txt"):
		return errors.Errorf("cannot translate %.80q: the formats are .txt, .html, .md, .srt and .vtt", r.fileName)
	case r.alternatives > 0 || r.Format != "":
		return errors.New("a file takes neither alternatives nor format")
	}
	if err := j.addTexts(r.file); err != nil {
		return err
	}
	translations, err := x.runDocuments(j, format)
	if err != nil {
		return err
	}
	id, err := x.downloads.add(r.fileName, translations[0])
	if err != nil {
		return err
	}
	return x.write(map[string]string{"translatedFileUrl": baseURL(x.r) + "/download_file/" + id})
}

// readLibreJob reads a request, checks its key, and chooses its model.
func (x *exchange) readLibreJob() (*libreRequest, *job, error) {
	r, err := x.readLibreRequest()
	if err != nil {
		return nil, nil, err
	}
	if !x.guard.accepts(r.APIKey) && !x.guard.accepts(bearerToken(x.r)) {
		return nil, nil, refuse(http.StatusForbidden, "the API key is missing or wrong: send it as api_key")
	}
	if r.Model == "" && (r.Source == "" || r.Target == "") {
		return nil, nil, errors.New("the request needs a source and a target language, or a model")
	}
	from := r.Source
	if from == "auto" {
		from = ""
	}
	j, err := x.models.Load().choose(r.Model, from, r.Target)
	if err != nil {
		return nil, nil, err
	}
	j.options.NBest, j.options.Alignments = 1, false
	return r, j, nil
}

func serveLanguages(x *exchange) error {
	type entry struct {
		Code    string   `json:"code"`
		Name    string   `json:"name"`
		Targets []string `json:"targets"`
	}
	list, byCode := []*entry{}, map[string]*entry{}
	find := func(code string) *entry {
		if byCode[code] == nil {
			byCode[code] = &entry{code, cmp.Or(display.English.Tags().Name(language.Make(code)), code), []string{}}
			list = append(list, byCode[code])
		}
		return byCode[code]
	}
	for _, m := range *x.models.Load() {
		for _, p := range m.languages {
			if from, to := find(p.From), find(p.To); !slices.Contains(from.Targets, to.Code) {
				from.Targets = append(from.Targets, to.Code)
			}
		}
	}
	return x.write(list)
}
