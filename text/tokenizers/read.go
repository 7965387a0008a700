package tokenizers

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

// The files of a tokeniser.
const (
	configFile        = "tokenizer_config.json"
	modelConfigFile   = "config.json"
	specialFile       = "special_tokens_map.json"
	addedFile         = "added_tokens.json"
	pipelineFile      = "tokenizer.json"
	t5PiecesFile      = "spiece.model"
	sourcePiecesFile  = "source.spm"
	targetPiecesFile  = "target.spm"
	fairseqPiecesFile = "sentencepiece.bpe.model"
	vocabFile         = "vocab.json"
	targetVocabFile   = "target_vocab.json"
	mergesFile        = "merges.txt"
)

// classes has the reader of each class of tokeniser. Only Marian's returns a second definition, for the target.
var classes = map[string]func(*folder) ([]definition, error){
	"BartTokenizer":    readBART,
	"ByT5Tokenizer":    readByT5,
	"M2M100Tokenizer":  readM2M100,
	"MBart50Tokenizer": readMBART50,
	"MarianTokenizer":  readMarian,
	"MT5Tokenizer":     readT5,
	"NllbTokenizer":    readNLLB,
	"PegasusTokenizer": readPegasus,
	"RobertaTokenizer": readBART,
	"T5Tokenizer":      readT5,
	"WhisperTokenizer": readWhisper,
}

// Read returns the tokenisers in a Hugging Face folder, which are one and the same except for
// Marian. usualClass, such as "T5Tokenizer", serves if neither tokenizer_config.json nor config.json
// names a class. A class or an option that this package lacks is refused by name.
func Read(files fs.FS, usualClass string) (source, target *Tokenizer, err error) {
	f, err := openFolder(files)
	if err != nil {
		return nil, nil, err
	}
	class, namedIn, err := f.class()
	if err != nil {
		return nil, nil, err
	}
	class = cmp.Or(class, usualClass)
	read, known := classes[strings.TrimSuffix(class, "Fast")]
	if !known {
		return nil, nil, errors.Errorf("%s: the tokenizer_class %.40q is not supported, only %s",
			namedIn, class, strings.Join(slices.Sorted(maps.Keys(classes)), ", "))
	}
	definitions, err := read(f)
	if err != nil {
		return nil, nil, err
	}
	for _, d := range definitions {
		if target, err = f.complete(d); err != nil {
			return nil, nil, errors.Wrap(err, "the tokeniser")
		}
		source = cmp.Or(source, target)
	}
	return source, target, nil
}

// folder is the files of a tokeniser, with those that any class may have already read.
type folder struct {
	files    fs.FS
	config   config
	pipeline *pipeline // nil if there is no tokenizer.json
	// declared are the added tokens whose ids the files give, in the order of those.
	declared tokenList
}

// config is what matters of tokenizer_config.json.
type config struct {
	Class    string                `json:"tokenizer_class"`
	Declared map[int]declaredToken `json:"added_tokens_decoder"`
	specialTokens

	CleanUp        bool `json:"clean_up_tokenization_spaces"`
	ExtraIDs       *int `json:"extra_ids"`
	AddPrefixSpace bool `json:"add_prefix_space"`
	SeparateVocabs bool `json:"separate_vocabs"`

	SourceLanguage string `json:"src_lang"`
	LanguageCodes  string `json:"language_codes"`
	LanguageLast   bool   `json:"legacy_behaviour"`
	Offset         *int   `json:"offset"`

	SplitSpecialTokens bool           `json:"split_special_tokens"`
	SentencePiece      map[string]any `json:"sp_model_kwargs"`
}

func openFolder(files fs.FS) (*folder, error) {
	f := &folder{files: files}
	if err := cmp.Or(f.optionalJSON(configFile, &f.config), f.optionalJSON(pipelineFile, &f.pipeline)); err != nil {
		return nil, err
	}
	switch {
	case f.config.SplitSpecialTokens:
		return nil, unsupported(configFile, "split_special_tokens")
	case len(f.config.SentencePiece) > 0:
		return nil, unsupported(configFile, "sp_model_kwargs")
	}
	return f, f.readDeclared()
}

// class returns the one that the files name, if any, and the file that names it.
func (f *folder) class() (class, file string, err error) {
	if f.config.Class != "" {
		return f.config.Class, configFile, nil
	}
	var model struct {
		Class string `json:"tokenizer_class"`
	}
	err = f.optionalJSON(modelConfigFile, &model)
	return model.Class, modelConfigFile, err
}

func unsupported(file, option string) error {
	return errors.Errorf("%s: %s is not supported", file, option)
}

// readText drops the byte-order mark that an editor may have added.
func (f *folder) readText(name string) ([]byte, error) {
	data, err := fs.ReadFile(f.files, name)
	return bytes.TrimPrefix(data, []byte("\uFEFF")), errors.WithStack(err)
}

func (f *folder) readJSON(name string, value any) error {
	data, err := f.readText(name)
	if err != nil {
		return err
	}
	err = json.Unmarshal(data, value)
	if syntax := (*json.SyntaxError)(nil); errors.As(err, &syntax) {
		return errors.Wrapf(err, "%s: line %d", name, 1+bytes.Count(data[:syntax.Offset], []byte("\n")))
	}
	return errors.Wrap(err, name)
}

// optionalJSON leaves value as it is if there is no such file.
func (f *folder) optionalJSON(name string, value any) error {
	if err := f.readJSON(name, value); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// maxIDs bounds a vocabulary, and so the memory that a file can ask for.
const maxIDs = 1 << 21

// withToken returns the tokens with one set, and any gap before it left empty.
func withToken(tokens []string, id int, token string) ([]string, error) {
	if id < 0 || id >= maxIDs {
		return nil, errors.Errorf("the token %.40q has the id %d, which must be from 0 to %d", token, id, maxIDs-1)
	}
	if tokens = append(tokens, make([]string, max(id+1-len(tokens), 0))...); tokens[id] != "" {
		return nil, errors.Errorf("the tokens %.40q and %.40q both have the id %d", min(tokens[id], token), max(tokens[id], token), id)
	}
	tokens[id] = token
	return tokens, nil
}

// byID lists the tokens of a file's vocabulary.
func byID(file string, vocabulary map[string]int) (tokens []string, err error) {
	for token, id := range vocabulary {
		if tokens, err = withToken(tokens, id, token); err != nil {
			return nil, errors.Wrap(err, file)
		}
	}
	return tokens, nil
}
