package pretrained

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/text/tokenizers"
	"github.com/gorgoseq/gorgoseq/transformer"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// Options say how a model is imported. The zero value keeps it as it is.
type Options struct {
	// Int8 gives what [translate.Model.Quantize] would, without a second copy of the weights.
	Int8 bool
	// Name is kept in the model, to say where it came from. The default is its family's.
	Name string
	// Ignore lists generation settings to leave out, such as "num_beam_groups". The model must have each.
	Ignore []string
	translate.LoadOptions
}

// families has one for each model_type of a config.json. Each family's file adds its own.
var families = map[string]family{}

// family reads a config.json, and writes the entries that describe a network in one. It has no write if
// another family has all its networks.
type family struct {
	read  func(config) (blueprint, error)
	write func(transformer.Model, *modelfile.Model) object
	class string // of its models in Transformers
}

// blueprint is what a family makes of a config.json.
type blueprint struct {
	// model has the ties and the output bias that the config allows. The weights decide whether it keeps them.
	model                              transformer.Model
	sourceVocabulary, targetVocabulary int
	modules                            modules
	// body starts the names of all tensors but the output layer's, in a file that has that layer.
	body string
	// unused has tensors that some checkpoints carry, and the model does not need.
	unused []string
	// outputKernel names the output layer's tensor, and spareRows counts the rows before position 0 in a table of positions.
	outputKernel string
	spareRows    int
	// sound is nil for a model that reads text. complete, if set, reads what else the family needs, once there are tokenisers.
	sound    *modelfile.Sound
	complete func(folder fs.FS, generation config, b *blueprint, p *modelfile.Imported) error
	// staleOutput means that a tied output layer is the embedding, whatever the checkpoint's lm_head holds.
	staleOutput bool
	// savesSinusoids means that Transformers takes those for weights, and reports a file that lacks them.
	savesSinusoids bool

	tokenizer string // the usual class
	// tokens has the ids that a model's generation settings need not repeat.
	tokens tokenIDs
	// banned has ids that are never generated, whatever those settings say.
	banned []int
	// These are the defaults for fine-tuning.
	dropout, attentionDropout, rate float64
}

// Load imports the model in a folder. With a Base or a BasePath in the options, it imports an adapter that PEFT saved.
func Load(folder string, options Options) (*translate.Model, error) {
	model, err := Read(os.DirFS(folder), options)
	return model, errors.Wrap(err, folder)
}

// Read is [Load] from any file system whose files have a ReadAt method, such as an embedded one.
// It opens only the files that it needs, and the weights last.
func Read(folder fs.FS, options Options) (*translate.Model, error) {
	if folder == nil {
		return nil, errors.New("there is no folder to read a model from")
	}
	if options.Base != nil || options.BasePath != "" {
		return readPEFT(folder, options)
	}
	c, err := readConfig(folder, configFile)
	if err != nil {
		return nil, orNoBase(folder, err)
	}
	family, b, err := describe(c)
	if err != nil {
		return nil, errors.Wrap(err, configFile)
	}
	p := modelfile.Imported{
		Name: cmp.Or(options.Name, family), SourceVocabulary: b.sourceVocabulary, TargetVocabulary: b.targetVocabulary,
		Dropout: b.dropout, MemoryDropout: b.attentionDropout, Rate: b.rate, Int8: options.Int8, Sound: b.sound,
	}
	if p.Source, p.Target, err = tokenizers.Read(folder, b.tokenizer); err != nil {
		return nil, err
	}
	generation, err := readGeneration(folder, c, options.Ignore, b, &p)
	if err != nil {
		return nil, err
	}
	if b.complete != nil {
		if err := b.complete(folder, generation, &b, &p); err != nil {
			return nil, err
		}
	}
	if err := readLanguages(folder, c, &p); err != nil {
		return nil, err
	}
	weights, err := openCheckpoint(folder)
	if err != nil {
		return nil, err
	}
	defer weights.close()
	if p.Architecture, p.Weights, err = b.build(weights); err != nil {
		return nil, err
	}
	return translate.Assemble(p, options.LoadOptions)
}

// describe returns a model's family, and a blueprint that has been checked as far as it can be without the weights.
func describe(c config) (name string, b blueprint, err error) {
	var kind struct {
		Family string `json:"model_type"`
	}
	if err := c.decode(&kind); err != nil {
		return "", b, err
	}
	read := families[kind.Family].read
	if read == nil {
		return "", b, errors.Errorf("its model_type is %.40q, and the families that can be imported are %s",
			kind.Family, strings.Join(slices.Sorted(maps.Keys(families)), ", "))
	}
	if err := c.require(map[string]any{"is_encoder_decoder": true, "quantization_config": nil, "auto_map": nil}); err != nil {
		return "", b, err
	}
	if b, err = read(c); err == nil {
		_, err = b.shapes()
	}
	return kind.Family, b, err
}
