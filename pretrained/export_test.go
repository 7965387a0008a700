package pretrained

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

// exported returns the folder. If EXPORTS names one, it is kept there for oracle/exports.py.
func exported(t *testing.T, model *translate.Model, name string) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), name)
	if kept := os.Getenv("EXPORTS"); kept != "" {
		folder = filepath.Join(kept, name)
	}
	check(t, Export(model, folder, ExportOptions{Overwrite: true}))
	return folder
}

// again exports and imports a model, and checks that its network and its weights are the same.
func again(t *testing.T, model *translate.Model, name string) *translate.Model {
	t.Helper()
	second, err := Load(exported(t, model, name), Options{})
	check(t, err)
	want, _ := translate.Disassemble(model)
	got, _ := translate.Disassemble(second)
	if got.Network.Architecture != want.Network.Architecture || !slices.Equal(got.Store.Paths(), want.Store.Paths()) {
		t.Fatalf("the network is %+v, want %+v", got.Network.Architecture, want.Network.Architecture)
	}
	for _, path := range want.Store.Paths() {
		a, _ := got.Store.Get(path)
		if b, _ := want.Store.Get(path); !a.Eq(b) {
			t.Errorf("%s differs", path)
		}
	}
	if !reflect.DeepEqual(second.Info().Languages, model.Info().Languages) || !reflect.DeepEqual(got.Description.Sound, want.Description.Sound) {
		t.Errorf("it has the languages %v and the sound %+v", second.Info().Languages, got.Description.Sound)
	}
	return second
}

func TestImportingAnExportGivesTheSameModel(t *testing.T) {
	for _, name := range append(slices.Collect(maps.Keys(tinyModels)), "whisper", "whisper-english") {
		t.Run(name, func(t *testing.T) {
			if model := again(t, imported(t, tiny(t, name), Options{}), name); model.Info().Hearing == nil {
				compare(t, model, name, 1e-4)
			}
		})
	}
	for _, name := range []string{"t5", "byt5", "marian", "bart"} {
		stored, err := translate.Load("testdata/stored/" + name + ".safetensors")
		check(t, err)
		compare(t, again(t, stored, name), name, 1e-4)
	}
	folder := tiny(t, "t5")
	setting(configFile, t5Tasks)(t, folder)
	again(t, imported(t, folder, Options{}), "t5")
	again(t, imported(t, tiny(t, "marian"), Options{LoadOptions: translate.LoadOptions{Languages: "en:de,nl:de"}}), "marian")
}

func TestAnExportKeepsEmbeddingsApart(t *testing.T) {
	for _, apart := range []string{usualOutputKernel, sourceEmbedding} {
		folder := tiny(t, "bart")
		editing(func(all tensors) {
			other := all[targetEmbedding]
			values := slices.Clone(other.Data.([]float32))
			slices.Reverse(values)
			other.Data = values
			all[apart] = other
		})(t, folder)
		again(t, imported(t, folder, Options{}), "bart-"+apart)
	}
}

func TestAnExportHasTheSymbolsOfFineTuning(t *testing.T) {
	const sentence = "the ½ house{ę} is … red ﬁ" // the normaliser has rules for three of these
	for _, name := range []string{"t5", "marian", "marian-separate", "nllb", "mbart50", "pegasus"} {
		base := imported(t, tiny(t, name), Options{})
		var pairs text.Corpus
		check(t, pairs.Add(text.Example{Source: "a ½ dog{ę}", Target: "ist {ę}½"}))
		s := base.Info().Settings
		if s.Epochs = 1; name == "nllb" || name == "mbart50" {
			s.SourcePrefix = "en:zh"
		}
		tuned, err := translate.Train(t.Context(), s, &pairs, nil, translate.TrainOptions{Init: base})
		check(t, err)
		var results [2][]translate.Result
		for i, model := range []*translate.Model{tuned, again(t, tuned, name+"-tuned")} {
			results[i], err = model.Rescore(t.Context(), []text.Example{{Source: sentence, Target: "ist {ę}½ ist"}})
			check(t, errors.Join(err, results[i][0].Err))
		}
		if got := results[1][0].SourceTokens; !slices.Contains(got, "½") || !reflect.DeepEqual(results[0], results[1]) {
			t.Errorf("%s: got %+v, want %+v", name, results[1], results[0])
		}
	}
}

func TestExportRefusals(t *testing.T) {
	own, err := translate.Load("../translate/testdata/format1.safetensors")
	check(t, err)
	for want, model := range map[string]*translate.Model{
		`which is "rnn"`: own, "int8": imported(t, tiny(t, "t5"), Options{Int8: true}), "there is no model": nil,
	} {
		folder := filepath.Join(t.TempDir(), "out")
		err := Export(model, folder, ExportOptions{})
		if _, absent := os.Stat(folder); err == nil || !strings.Contains(err.Error(), want) || absent == nil {
			t.Errorf("got %v, want an error with %s and no folder", err, want)
		}
	}
}

func TestAnExportReplacesOnlyItsOwnFilesAndOnlyIfAsked(t *testing.T) {
	model, folder := imported(t, tiny(t, "t5"), Options{}), t.TempDir()
	notes := filepath.Join(folder, "notes")
	check(t, os.WriteFile(notes, []byte("mine"), 0o666))
	_ = os.Symlink(notes, filepath.Join(folder, configFile)) // as in the hub's cache; not every system allows it
	if err := Export(model, folder, ExportOptions{}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a folder with files gives %v", err)
	}
	if err := Export(model, notes, ExportOptions{Overwrite: true}); err == nil {
		t.Error("a file was taken for a folder")
	}
	check(t, Export(model, folder, ExportOptions{Overwrite: true}))
	_, err := Load(folder, Options{})
	if kept, _ := os.ReadFile(notes); string(kept) != "mine" || err != nil {
		t.Errorf("the other file has %.20q, and importing gives %v", kept, err)
	}
}

func TestAnExportSparesAModelFile(t *testing.T) {
	model, folder := imported(t, tiny(t, "t5"), Options{}), t.TempDir()
	path := filepath.Join(folder, "model.safetensors")
	check(t, model.Save(path))
	err := Export(model, folder, ExportOptions{Overwrite: true})
	if _, lost := translate.Load(path); err == nil || lost != nil {
		t.Errorf("exporting gives %v, and loading then gives %v", err, lost)
	}
}
