package tokenizers_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gorgoseq/gorgoseq/text/tokenizers"
)

func ExampleRead() {
	tokenizer, _, err := tokenizers.Read(os.DirFS("testdata/bart"), "BartTokenizer")
	if err != nil {
		panic(err)
	}
	fmt.Println(tokenizer.Frame(tokenizer.Split("a small house")))
	fmt.Println(tokenizer.Decode(tokenizer.Encode("a small house")))
	// Output:
	// [<s> a Ġsmall Ġhouse </s>]
	// a small house
}

var tinyFolders = []string{"t5", "t5-spm", "byt5", "byt5-added", "marian", "marian-separate", "bart", "bart-merges", "t5-bytes", "t5-spm-bytes", "marian-bytes",
	"nllb", "m2m100", "mbart50", "mbart50-spm", "pegasus", "pegasus-spm"}

// folder has the files of a tiny tokeniser, in memory.
func folder(name string) fstest.MapFS {
	files := fstest.MapFS{}
	paths, _ := filepath.Glob(filepath.Join("testdata", name, "*"))
	for _, path := range paths {
		data, _ := os.ReadFile(path) // an empty file is refused
		files[filepath.Base(path)] = &fstest.MapFile{Data: data}
	}
	return files
}

func read(t testing.TB, files fstest.MapFS) *tokenizers.Tokenizer {
	t.Helper()
	source, _, err := tokenizers.Read(files, "")
	check(t, err)
	return source
}

func TestFilesSavedOnWindowsGiveTheSameTokenizer(t *testing.T) {
	for _, name := range tinyFolders {
		files := folder(name)
		for file, f := range files {
			if extension := filepath.Ext(file); extension == ".json" || extension == ".txt" {
				f.Data = []byte("\uFEFF" + strings.ReplaceAll(string(f.Data)+"\n", "\n", "\r\n"))
			}
		}
		if !slices.Equal(saved(t, read(t, files)), saved(t, read(t, folder(name)))) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestTheModelsConfigMayNameTheClass(t *testing.T) {
	const config = "config.json"
	want := saved(t, read(t, folder("byt5")))
	files := folder("byt5")
	files[config] = &fstest.MapFile{Data: []byte(`{"tokenizer_class": "BertTokenizer"}`)}
	if !slices.Equal(saved(t, read(t, files)), want) {
		t.Error("config.json wins over tokenizer_config.json")
	}
	delete(files, "tokenizer_config.json")
	if _, _, err := tokenizers.Read(files, "T5Tokenizer"); err == nil || !strings.HasPrefix(err.Error(), config+`: the tokenizer_class "Bert`) {
		t.Errorf("an unknown class gives %v", err)
	}
	files[config].Data = []byte(`{"tokenizer_class": "ByT5Tokenizer"}`)
	got, _, err := tokenizers.Read(files, "T5Tokenizer")
	if check(t, err); !slices.Equal(saved(t, got), want) {
		t.Error("the usual class wins over config.json")
	}
}

func TestByteFallbackLosesNoCharacter(t *testing.T) {
	const text = "the 猫 is 😀red"
	for _, name := range []string{"t5-bytes", "t5-spm-bytes", "marian-bytes"} {
		tokenizer, pieces := read(t, folder(name)), ""
		for _, token := range tokenizer.Split(text) {
			pieces += tokenizer.Piece(token)
		}
		if got := tokenizer.Decode(tokenizer.Encode(text)); got != text || tokenizer.Tidy(pieces) != " "+text {
			t.Errorf("%s gives %q, and the pieces %q", name, got, pieces)
		}
	}
}

func TestWhatIsLackingIsRefusedByName(t *testing.T) {
	const config, pipeline = "tokenizer_config.json", "tokenizer.json"
	const remove, empty, atEnd = "remove the file", "empty it", "append to it" // a later field of a protocol buffer overrides
	for _, c := range []struct{ folder, file, old, new, want string }{
		{"t5", config, `"T5Tokenizer"`, `"BertTokenizer"`, `tokenizer_class "BertTokenizer" is not supported, only BartTokenizer`},
		{"byt5", config, `{`, `{"split_special_tokens": true,`, "split_special_tokens"},
		{"marian", config, `{`, `{"sp_model_kwargs": {"enable_sampling": true},`, "sp_model_kwargs"},
		{"byt5", config, `{`, `{"extra_ids": 1000000000,`, "extra_ids must be from 0"},
		{"byt5", config, `{`, `{"added_tokens_decoder": {"1000000000": "<x>"},`, `"<x>" has the id 1000000000`},
		{"byt5", config, `{`, `{"added_tokens_decoder": {"1": "<x>"},`, `"</s>" and "<x>" both have the id 1`},
		{"byt5", config, `{`, "{\n\n,", "tokenizer_config.json: line 3"},
		{"t5", pipeline, `"Precompiled"`, `"NFKC"`, `tokenizer.json: the normalizer "NFKC" is not supported`},
		{"t5", pipeline, `"WhitespaceSplit"`, `"Digits"`, `the pre_tokenizer "Digits"`},
		{"t5", pipeline, `"Unigram"`, `"WordPiece"`, `the model "WordPiece"`},
		{"t5", pipeline, `"precompiled_charsmap": "`, `"precompiled_charsmap": "////////`, "precompiled_charsmap is cut short"},
		{"t5", pipeline, `"single_word": false`, `"single_word": true`, `"<pad>" has single_word`},
		{"bart", pipeline, `"dropout": null`, `"dropout": 0.1`, "dropout"},
		{"bart", pipeline, `"normalizer": null`, `"normalizer": {"type": "Lowercase"}`, `the normalizer "Lowercase"`},
		{"bart-merges", "merges.txt", atEnd, "Q Z\n", `of "Q" and "Z", needs a token`},
		{"bart-merges", "merges.txt", empty, "", "merges.txt has no merges"},
		{"bart-merges", "merges.txt", remove, "", "there is no tokenizer.json: open merges.txt"},
		{"t5-spm", "spiece.model", remove, "", "there is no tokenizer.json: open spiece.model"},
		{"t5-spm", "spiece.model", atEnd, "\x0a\x7f", "spiece.model: it is cut short"},
		{"marian", "target.spm", atEnd, "\x12\x02\x18\x02", "target.spm: a model_type other than unigram"},
		{"marian", "source.spm", atEnd, "\x1a\x02\x18\x00", "add_dummy_prefix = false"},
		{"marian", "source.spm", atEnd, "\x0a\x05\x0a\x01x\x18\x04", "user_defined_symbols"},
		{"nllb", pipeline, remove, "", "there is no tokenizer.json"},
		{"nllb", config, `"legacy_behaviour": false`, `"legacy_behaviour": true`, "legacy_behaviour"},
		{"m2m100", config, `{`, `{"language_codes": "wmt21",`, "wmt21"},
		{"m2m100", "vocab.json", remove, "", "vocab.json"},
		{"mbart50-spm", "sentencepiece.bpe.model", empty, "", "sentencepiece.bpe.model: it is cut short"},
		{"pegasus-spm", config, `{`, `{"offset": 1000000000,`, "offset must be"},
		{"marian-separate", "target_vocab.json", remove, "", "target_vocab.json"},
	} {
		files := folder(c.folder)
		switch f := files[c.file]; c.old {
		case remove:
			delete(files, c.file)
		case empty:
			f.Data = nil
		case atEnd:
			f.Data = append(f.Data, c.new...)
		default:
			f.Data = []byte(strings.Replace(string(f.Data), c.old, c.new, 1))
		}
		if _, _, err := tokenizers.Read(files, ""); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got the error %v, want one with %q", err, c.want)
		}
	}
}

func TestDamagedBytesAreRefusedOrHarmless(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, name := range []string{"t5", "marian", "bart", "nllb", "m2m100"} {
		data := saved(t, read(t, folder(name)))
		for range 300 {
			var tokenizer tokenizers.Tokenizer
			if at := random.IntN(len(data)); tokenizer.UnmarshalBinary(data[:at]) == nil {
				t.Fatalf("%s: the first %d of %d bytes were accepted", name, at, len(data))
			}
			damaged := slices.Clone(data)
			if damaged[random.IntN(len(data))] ^= 1 << random.IntN(8); tokenizer.UnmarshalBinary(damaged) == nil {
				ids := tokenizer.Encode("the ﬁrst\tcafe\u0301 Ａ\u0301 \xff<new> houses")
				if tokenizer.Decode(ids); slices.Max(ids) >= tokenizer.Len() || slices.Min(ids) < 0 {
					t.Fatalf("%s: the ids %v are outside the vocabulary", name, ids)
				}
			}
		}
	}
}

// BenchmarkLoad needs the folder of TestRealTokenizersEqualThoseOfTransformers.
func BenchmarkLoad(b *testing.B) {
	for name, class := range map[string]string{"t5-small": "T5Tokenizer", "bart-large-cnn": "BartTokenizer"} {
		b.Run(name, func(b *testing.B) {
			tokenizer, _, err := tokenizers.Read(os.DirFS(filepath.Join(os.Getenv("TOKENIZER_CASES"), name)), class)
			if err != nil {
				b.Skip(err)
			}
			for data := saved(b, tokenizer); b.Loop(); {
				check(b, new(tokenizers.Tokenizer).UnmarshalBinary(data))
			}
		})
	}
}
