package tokenizers_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/gorgoseq/gorgoseq/text/tokenizers"
)

// recording is what testdata/record.py saw a tokeniser of Transformers do.
type recording struct {
	Class string
	Cases []struct {
		Text      *string // nil if the ids were drawn at random
		IDs       []int   // on the target's side
		SourceIDs []int   `json:"source_ids"` // if they differ
		Decoded   string
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func saved(t testing.TB, tokenizer *tokenizers.Tokenizer) []byte {
	t.Helper()
	data, err := tokenizer.MarshalBinary()
	check(t, err)
	return data
}

// reloaded returns a tokeniser as a model file gives it back.
func reloaded(t testing.TB, tokenizer *tokenizers.Tokenizer) *tokenizers.Tokenizer {
	t.Helper()
	loaded, data := new(tokenizers.Tokenizer), saved(t, tokenizer)
	check(t, loaded.UnmarshalBinary(data))
	if !bytes.Equal(saved(t, loaded), data) {
		t.Error("a loaded tokeniser is saved differently")
	}
	return loaded
}

func TestTinyTokenizersEqualThoseOfTransformers(t *testing.T) { compareAll(t, "testdata") }

func TestRealTokenizersEqualThoseOfTransformers(t *testing.T) {
	folder := os.Getenv("TOKENIZER_CASES")
	if folder == "" {
		t.Skip("set TOKENIZER_CASES to a folder that testdata/record.py has filled")
	}
	compareAll(t, folder)
}

func compareAll(t *testing.T, folder string) {
	paths, _ := filepath.Glob(filepath.Join(folder, "*", "cases.json.gz"))
	if len(paths) == 0 {
		t.Fatalf("%s has no cases", folder)
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) { compare(t, path) })
	}
}

func compare(t *testing.T, path string) {
	data, err := os.ReadFile(path)
	check(t, err)
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	check(t, err)
	var r recording
	check(t, json.NewDecoder(unzipped).Decode(&r))
	source, target, err := tokenizers.Read(os.DirFS(filepath.Dir(path)), r.Class)
	check(t, err)
	source, target = reloaded(t, source), reloaded(t, target)
	r.compare(t, source, target)

	files, err := tokenizers.Files(source, target, nil)
	check(t, err)
	written := fstest.MapFS{}
	for name, data := range files {
		written[name] = &fstest.MapFile{Data: data}
	}
	source, target, err = tokenizers.Read(written, "")
	check(t, err)
	t.Run("written again", func(t *testing.T) { r.compare(t, source, target) })
}

func (r recording) compare(t *testing.T, source, target *tokenizers.Tokenizer) {
	wrong := 0
	report := func(format string, args ...any) {
		if wrong++; wrong <= 5 {
			t.Errorf(format, args...)
		}
	}
	for _, c := range r.Cases {
		if got := target.Decode(c.IDs); got != c.Decoded {
			report("%v is decoded as %+q, want %+q", c.IDs, got, c.Decoded)
		}
		if c.Text == nil {
			continue
		}
		if got := target.Encode(*c.Text); !slices.Equal(got, c.IDs) {
			report("the target %+q has the ids\n%v, want\n%v", *c.Text, got, c.IDs)
		}
		if c.SourceIDs == nil {
			c.SourceIDs = c.IDs
		}
		if got := source.Encode(*c.Text); !slices.Equal(got, c.SourceIDs) {
			report("the source %+q has the ids\n%v, want\n%v", *c.Text, got, c.SourceIDs)
		}
	}
	t.Logf("%d differences in %d cases", wrong, len(r.Cases))
}
