package lookup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func textFile(t *testing.T, content string) TextFile {
	t.Helper()
	path := filepath.Join(t.TempDir(), "words.txt")
	succeed(t, os.WriteFile(path, []byte(content), 0o666))
	return TextFile{Path: path}
}

func TestSavedFormsOfAVocabulary(t *testing.T) {
	for _, content := range []string{"é\n \n", "\uFEFFé\r\n ", "\xff\xfe\xe9\x00\r\x00\n\x00 \x00"} {
		v := must(ReadVocabulary(textFile(t, content), VocabularyOptions{}))
		if got := v.IDs([]string{"é", " "}); !slices.Equal(got, []int{1, 2}) || v.Len() != 3 {
			t.Errorf("%q: got %v", content, got)
		}
	}
}

func TestBadFilesNameTheLine(t *testing.T) {
	for content, want := range map[string]string{
		"a\nb\nc\nthe\nd\nthe\n": `"the" is repeated, at lines 4 and 6`,
		"a\n\nb\n":               "line 2: the line is empty",
		"a\ncaf\xe9\n":           "line 2: not UTF-8",
		"a\x00\n\x00":            "line 1: not UTF-8",
		"a\rb\r":                 "line 1: a CR",
		"a\n" + strings.Repeat("x", maxLineBytes): "line 2: over the limit",
	} {
		file := textFile(t, content)
		_, err := ReadVocabulary(file, VocabularyOptions{})
		wantError(t, err, file.Path, want)
		_, err = ReadIndex[string](file, IndexOptions{})
		wantError(t, err, file.Path, want)
	}
	file := textFile(t, "a\t1\nb\t3000000000\n")
	file.Key, file.Value = 1, 2
	_, err := ReadStatic[string, int32](file, 0)
	wantError(t, err, `line 2: "3000000000" is not a valid int32`)
}

func FuzzTextFile(f *testing.F) {
	f.Add("a,1.5\r\nb,2\n", 1, 2, ",")
	f.Add("\uFEFFa\nb", 0, 0, "")
	f.Fuzz(func(t *testing.T, content string, key, value int, delimiter string) {
		file := textFile(t, content)
		file.Key, file.Value, file.Delimiter = Column(key), Column(value), delimiter
		table, err := ReadStatic[string, float64](file, 0)
		if err != nil {
			wantError(t, err, file.Path)
		} else if table.Len() > strings.Count(content, "\n")+1 {
			t.Errorf("%d entries from %q", table.Len(), content)
		}
	})
}
