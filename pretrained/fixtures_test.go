package pretrained

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/translate"
)

// tinyModels names the tokeniser of each folder in testdata. oracle/tiny.py says what each stands for.
var tinyModels = map[string]string{
	"t5": "t5", "flan": "t5-spm", "byt5": "byt5", "marian": "marian", "marian-separate": "marian-separate",
	"bart": "bart", "bart-old": "bart-merges", "marian-big": "marian",
	"mt5": "t5-spm", "umt5": "t5", "nllb": "nllb", "m2m100": "m2m100", "mbart50": "mbart50-spm", "pegasus": "pegasus-spm",
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tiny returns a copy of a model's folder, which a test may change.
func tiny(t *testing.T, name string) fstest.MapFS {
	t.Helper()
	folder := fstest.MapFS{}
	parts := []string{"testdata/" + name}
	if tokenizer, isApart := tinyModels[name]; isApart {
		parts = append(parts, "../text/tokenizers/testdata/"+tokenizer)
	}
	for _, part := range parts {
		entries, err := os.ReadDir(part)
		check(t, err)
		for _, entry := range entries {
			data, err := os.ReadFile(filepath.Join(part, entry.Name()))
			check(t, err)
			folder[entry.Name()] = &fstest.MapFile{Data: data}
		}
	}
	return folder
}

func imported(t *testing.T, folder fs.FS, options Options) *translate.Model {
	t.Helper()
	model, err := Read(folder, options)
	check(t, err)
	return model
}

func fileOf(t *testing.T, model *translate.Model) []byte {
	t.Helper()
	var file bytes.Buffer
	check(t, model.Write(&file))
	return file.Bytes()
}

// change alters a folder.
type change func(*testing.T, fstest.MapFS)

// setting puts the entries of a JSON object into a file's.
func setting(file, entries string) change {
	return func(t *testing.T, folder fstest.MapFS) {
		var object, more map[string]any
		check(t, json.Unmarshal(folder[file].Data, &object))
		check(t, json.Unmarshal([]byte(entries), &more))
		maps.Copy(object, more)
		var err error
		folder[file].Data, err = json.MarshalIndent(object, "", " ")
		check(t, err)
	}
}

func rewriting(file string, rewrite func([]byte) []byte) change {
	return func(_ *testing.T, folder fstest.MapFS) { folder[file].Data = rewrite(folder[file].Data) }
}

func removing(file string) change {
	return func(_ *testing.T, folder fstest.MapFS) { delete(folder, file) }
}

type tensors = map[string]tensorfile.Tensor

// editing alters the tensors of model.safetensors.
func editing(edit func(tensors)) change {
	return func(t *testing.T, folder fstest.MapFS) {
		path := filepath.Join(t.TempDir(), "weights")
		check(t, os.WriteFile(path, folder["model.safetensors"].Data, 0o666))
		all, err := tensorfile.LoadFloats(path)
		check(t, err)
		edit(all)
		var file bytes.Buffer
		check(t, tensorfile.Write(&file, tensorfile.File{Tensors: all}))
		folder["model.safetensors"].Data = file.Bytes()
	}
}
