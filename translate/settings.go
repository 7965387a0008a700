package translate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// Settings decide what a training run produces: equal settings and data give equal bytes. Start
// from a [Preset] and change what you need. The zero value works too: it is a character model of
// the "chars" preset's size, with everything optional, such as dropout, turned off.
//
// Each field's JSON name is also its flag and its TOML key in the gorgoseq command, and the tags
// hold the command's help.
type Settings struct {
	SourceTokens    text.Unit `json:"source-tokens" group:"Tokens" placeholder:"UNIT" help:"characters, decomposed, words or subwords."`
	TargetTokens    text.Unit `json:"target-tokens" group:"Tokens" placeholder:"UNIT" help:"The same for the target."`
	VocabularySize  int       `json:"vocabulary-size" group:"Tokens" placeholder:"N" help:"Subwords to learn, or commonest tokens to keep, per side; 0 is 8000 subwords or all tokens."`
	MinCount        int       `json:"min-count" group:"Tokens" placeholder:"N" help:"Treat words and characters seen fewer times as unknown."`
	JointVocabulary bool      `json:"joint-vocabulary" group:"Tokens" negatable:"" help:"Give both sides one vocabulary."`
	Normalize       string    `json:"normalize" group:"Tokens" placeholder:"LIST" help:"Fold text beyond NFC: nfkc, lowercase, or nfkc,lowercase."`
	NormalizeSource string    `json:"normalize-source,omitempty" group:"Tokens" placeholder:"LIST" help:"The same for the source alone, so that targets keep their characters."`
	MaxLength       int       `json:"max-length" group:"Tokens" placeholder:"N" help:"Skip training pairs with more tokens on a side."`

	Cell          string `json:"cell" group:"Network" placeholder:"NAME" help:"The recurrent cell: ${cells}."`
	Attention     string `json:"attention" group:"Network" placeholder:"NAME" help:"The attention mechanism: ${mechanisms}."`
	Layers        int    `json:"layers" group:"Network" placeholder:"N" help:"Layers of the encoder and of the decoder."`
	EncoderLayers int    `json:"encoder-layers" group:"Network" placeholder:"N" help:"Layers of the encoder, if they differ."`
	Units         int    `json:"units" group:"Network" placeholder:"N" help:"Units of the decoder; each direction of the encoder has half."`
	Embedding     int    `json:"embedding" group:"Network" placeholder:"N" help:"Width of the embeddings."`
	TieEmbeddings bool   `json:"tie-embeddings" group:"Network" negatable:"" help:"Share the target's embedding with the output layer and, in a joint vocabulary, the source."`

	// Encoder (one direction) and Decoder, which go together, replace Cell with any registered
	// cells. Units then sizes only the Attention, so set it to the width of Decoder's output.
	// Mechanism replaces Attention. The name that is replaced becomes "custom".
	Encoder   rnn.Cell            `json:"-" kong:"-"`
	Decoder   rnn.Cell            `json:"-" kong:"-"`
	Mechanism attention.Mechanism `json:"-" kong:"-"`

	Dropout        float64 `json:"dropout" group:"Regularisation" placeholder:"P" help:"Dropout on the embeddings and the attention layer."`
	MemoryDropout  float64 `json:"memory-dropout,omitempty" group:"Regularisation" placeholder:"P" help:"Dropout on the encoder's outputs, which the attention reads."`
	TokenDropout   float64 `json:"token-dropout" group:"Regularisation" placeholder:"P" help:"Chance of dropping a token's whole embedding."`
	SubwordDropout float64 `json:"subword-dropout" group:"Regularisation" placeholder:"P" help:"Chance of passing over a subword merge, drawn anew each epoch."`
	LabelSmoothing float64 `json:"label-smoothing" group:"Regularisation" placeholder:"P" help:"Share of each target that is spread over all tokens."`
	WeightDecay    float64 `json:"weight-decay" group:"Regularisation" placeholder:"X" help:"Decoupled weight decay (AdamW)."`
	Average        float64 `json:"average" group:"Regularisation" placeholder:"DECAY" help:"Score and keep a moving average of the weights, such as 0.999."`

	Epochs     int     `json:"epochs" group:"Updates" placeholder:"N" help:"Most passes over the data."`
	BatchSize  int     `json:"batch-size" group:"Updates" placeholder:"N" help:"Pairs in a batch."`
	Accumulate int     `json:"accumulate" group:"Updates" placeholder:"N" help:"Batches in an update."`
	Rate       float64 `json:"rate" group:"Updates" placeholder:"X" help:"Adam's learning rate."`
	Warmup     int     `json:"warmup" group:"Updates" placeholder:"N" help:"Updates over which the rate rises from zero."`
	Decay      string  `json:"decay" group:"Updates" placeholder:"KIND" help:"How the rate falls after the warm-up: none, inverse-sqrt, or, to zero at the last epoch, linear or cosine."`
	ClipNorm   float64 `json:"clip-norm" group:"Updates" placeholder:"X" help:"Largest norm of a gradient; 0 is no limit."`
	Freeze     string  `json:"freeze,omitempty" group:"Updates" placeholder:"PATTERN" help:"Leave unchanged the parameters whose paths match, such as encoder,*_embedding."`
	Seed       uint64  `json:"seed" group:"Updates" placeholder:"N" help:"Seed of the initial weights, the order and the dropout."`

	DevScore        string  `json:"dev-score" group:"Selection" placeholder:"NAME" help:"What picks the best epoch: loss or, by greedy decoding, wer, exact, edit, bleu or chrf."`
	Patience        int     `json:"patience" group:"Selection" placeholder:"N" help:"Stop after so many epochs with no better dev score; 0 is never."`
	PlateauFactor   float64 `json:"plateau-factor" group:"Selection" placeholder:"X" help:"Multiply the rate by this on a plateau of the dev score; 0 is off."`
	PlateauPatience int     `json:"plateau-patience" group:"Selection" placeholder:"N" help:"Epochs on a plateau that pass before the next one lowers the rate."`
	PlateauGain     float64 `json:"plateau-gain" group:"Selection" placeholder:"X" help:"A smaller relative gain counts as a plateau."`
}

const (
	custom    = "custom"
	maxLayers = 16
	maxUnits  = 8192
)

// resolve fills in the defaults and checks the settings.
func (s Settings) resolve() (Settings, error) {
	s.SourceTokens, s.TargetTokens = cmp.Or(s.SourceTokens, text.Characters), cmp.Or(s.TargetTokens, text.Characters)
	s.MaxLength = cmp.Or(s.MaxLength, 250)
	s.Cell, s.Attention = cmp.Or(s.Cell, "lstm"), cmp.Or(s.Attention, "luong")
	s.Layers, s.Units, s.Embedding = cmp.Or(s.Layers, 1), cmp.Or(s.Units, 256), cmp.Or(s.Embedding, 128)
	s.Epochs, s.BatchSize, s.Accumulate = cmp.Or(s.Epochs, 40), cmp.Or(s.BatchSize, 32), cmp.Or(s.Accumulate, 1)
	s.Rate, s.Decay, s.DevScore = cmp.Or(s.Rate, 1e-3), cmp.Or(s.Decay, "none"), cmp.Or(s.DevScore, lossScore)
	if s.Decoder != nil {
		s.Cell = custom
	}
	if s.Mechanism != nil {
		s.Attention = custom
	}
	return s, s.check()
}

func (s Settings) check() error {
	const many = math.MaxInt32
	units := []text.Unit{text.Characters, text.Decomposed, text.Words, text.Subwords}
	err := cmp.Or(
		oneOf("source-tokens", s.SourceTokens, units...),
		oneOf("target-tokens", s.TargetTokens, units...),
		within("vocabulary-size", s.VocabularySize, 0, 1_000_000),
		within("min-count", s.MinCount, 0, many),
		within("max-length", s.MaxLength, 1, MaxTokens),
		within("layers", s.Layers, 1, maxLayers),
		within("encoder-layers", s.EncoderLayers, 0, maxLayers),
		within("units", s.Units, 2, maxUnits),
		within("embedding", s.Embedding, 1, maxUnits),
		share("dropout", s.Dropout),
		share("memory-dropout", s.MemoryDropout),
		share("token-dropout", s.TokenDropout),
		share("subword-dropout", s.SubwordDropout),
		share("label-smoothing", s.LabelSmoothing),
		within("weight-decay", s.WeightDecay, 0, 10),
		share("average", s.Average),
		within("epochs", s.Epochs, 1, 1_000_000),
		within("batch-size", s.BatchSize, 1, 4096),
		within("accumulate", s.Accumulate, 1, 4096),
		within("rate", s.Rate, 0, math.MaxFloat32),
		within("warmup", s.Warmup, 0, many),
		oneOf("decay", s.Decay, "none", "inverse-sqrt", "linear", "cosine"),
		within("clip-norm", s.ClipNorm, 0, math.MaxFloat32),
		oneOf("dev-score", s.DevScore, devScoreNames()...),
		within("patience", s.Patience, 0, many),
		share("plateau-factor", s.PlateauFactor),
		within("plateau-patience", s.PlateauPatience, 0, many),
		share("plateau-gain", s.PlateauGain),
	)
	for name, list := range map[string]string{"normalize": s.Normalize, "normalize-source": s.NormalizeSource} {
		for folding := range strings.SplitSeq(list, ",") {
			if list != "" {
				err = cmp.Or(err, oneOf(name, strings.TrimSpace(folding), "nfkc", "lowercase"))
			}
		}
	}
	switch {
	case err != nil:
		return err
	case s.Units%2 != 0:
		return errors.Errorf("units must be even, because each direction of the encoder has half, not %d", s.Units)
	case (s.Encoder == nil) != (s.Decoder == nil):
		return errors.New("give both an Encoder and a Decoder cell, or neither")
	case s.JointVocabulary && s.SourceTokens != s.TargetTokens:
		return errors.Errorf("joint-vocabulary needs the same tokens on both sides, not %s and %s", s.SourceTokens, s.TargetTokens)
	case s.SubwordDropout > 0 && s.SourceTokens != text.Subwords && s.TargetTokens != text.Subwords:
		return errors.New("subword-dropout needs subwords on at least one side")
	}
	return nil
}

// byName returns each setting's value as JSON.
// Checkpoints are matched by it, so a setting that stored ones lack must be tagged omitempty.
func (s Settings) byName() map[string]string {
	var fields map[string]json.RawMessage
	data, _ := json.Marshal(s) // checked settings hold nothing that JSON cannot
	_ = json.Unmarshal(data, &fields)
	values := map[string]string{}
	for name, value := range fields {
		values[name] = string(value)
	}
	return values
}

// within refuses a setting that is out of range, or NaN.
func within[T int | float64](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return errors.Errorf("%s must be from %v to %v, not %v", name, low, high, value)
}

func share(name string, value float64) error {
	if value >= 0 && value < 1 {
		return nil
	}
	return errors.Errorf("%s must be at least 0 and below 1, not %v", name, value)
}

func oneOf[T ~string](name string, value T, choices ...T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(choices), "[]"), " ", ", ")
	return errors.Errorf("%s must be one of %s, not %q", name, list, value)
}
