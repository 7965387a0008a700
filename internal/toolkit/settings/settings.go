package settings

import (
	"strings"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/tokenize"
	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// Settings decide what a training run produces: equal settings and data give equal bytes. Start
// from a [Preset] and change what you need. The zero value works too: it is a character model of
// the "chars" preset's size, with everything optional, such as dropout, turned off.
//
// An empty Cell is an LSTM or, in a Transformer, self-attention; any other Cell takes the self-attention's place.
//
// Each field's JSON name is also its flag and its TOML key in the gorgoseq command. Its tags are
// all that is said of it anywhere: its help, what zero stands for, the values that it may have, and
// whether it is fixed once a model exists, so that fine-tuning cannot change it.
type Settings struct {
	SourceTokens    text.Unit `json:"source-tokens" zero:"characters" choices:"characters,decomposed,words,subwords,sound" fixed:"" group:"Tokens" placeholder:"UNIT" help:"characters, decomposed, words or subwords; or sound, if the sources name sound files."`
	TargetTokens    text.Unit `json:"target-tokens" zero:"characters" choices:"characters,decomposed,words,subwords" fixed:"" group:"Tokens" placeholder:"UNIT" help:"The same for the target, which is never sound."`
	VocabularySize  int       `json:"vocabulary-size" range:"0,1000000" group:"Tokens" placeholder:"N" help:"Subwords to learn, or commonest tokens to keep, per side; 0 is 8000 subwords or all tokens."`
	MinCount        int       `json:"min-count" group:"Tokens" placeholder:"N" help:"Treat words and characters seen fewer times as unknown."`
	JointVocabulary bool      `json:"joint-vocabulary" fixed:"" group:"Tokens" negatable:"" help:"Give both sides one vocabulary."`
	Normalize       string    `json:"normalize" list:"nfkc,lowercase" fixed:"" group:"Tokens" placeholder:"LIST" help:"Fold text beyond NFC: nfkc, lowercase, or nfkc,lowercase."`
	NormalizeSource string    `json:"normalize-source,omitempty" list:"nfkc,lowercase" fixed:"" group:"Tokens" placeholder:"LIST" help:"The same for the source alone, so that targets keep their characters."`
	SourcePrefix    string    `json:"source-prefix,omitempty" group:"Tokens" placeholder:"TEXT" help:"Put this before each source of a pretrained model, such as T5's task. The model keeps it."`
	MaxLength       int       `json:"max-length" zero:"250" range:"1,1024" group:"Tokens" placeholder:"N" help:"Skip training pairs with more tokens on a side. By default the limit rises if it would skip over 5%."`

	Architecture  string `json:"architecture,omitempty" zero:"rnn" fixed:"" group:"Network" placeholder:"NAME" help:"The kind of network: ${architectures}."`
	Cell          string `json:"cell" zero:"lstm" fixed:"" group:"Network" placeholder:"NAME" help:"The recurrent cell: ${cells}. In a Transformer it replaces the decoder's self-attention."`
	Attention     string `json:"attention" zero:"luong" fixed:"" group:"Network" placeholder:"NAME" help:"The attention mechanism: ${mechanisms}."`
	Bridge        string `json:"bridge,omitempty" zero:"vectors" choices:"vectors,copy,top,dense,zero" fixed:"" group:"Network" placeholder:"KIND" help:"How the rnn's decoder gets its first state from the encoder: vectors, copy, top, dense or zero."`
	Layers        int    `json:"layers" zero:"1" range:"1,16" fixed:"" group:"Network" placeholder:"N" help:"Layers of the encoder and of the decoder."`
	EncoderLayers int    `json:"encoder-layers" range:"0,16" fixed:"" group:"Network" placeholder:"N" help:"Layers of the encoder, if they differ."`
	Units         int    `json:"units" zero:"256" range:"2,8192" fixed:"" group:"Network" placeholder:"N" help:"Units of the decoder; each direction of the encoder has half. A Transformer's width."`
	Heads         int    `json:"heads,omitempty" zero:"4" range:"1,256" fixed:"" group:"Network" placeholder:"N" help:"Heads of a Transformer's attention."`
	FeedForward   int    `json:"feed-forward,omitempty" range:"0,65536" fixed:"" group:"Network" placeholder:"N" help:"Width inside a Transformer's feed-forward blocks; 0 is four times the units."`
	Embedding     int    `json:"embedding" zero:"128" range:"1,8192" fixed:"" group:"Network" placeholder:"N" help:"Width of the embeddings."`
	TieEmbeddings bool   `json:"tie-embeddings" fixed:"" group:"Network" negatable:"" help:"Share the target's embedding with the output layer and, in a joint vocabulary, the source."`
	Copy          bool   `json:"copy,omitempty" fixed:"" group:"Network" negatable:"" help:"Let the model take tokens from the source, even those that it has never seen."`
	Ensemble      int    `json:"ensemble,omitempty" zero:"1" range:"1,32" fixed:"" group:"Network" placeholder:"N" help:"Train so many networks into one model, which averages their predictions."`

	CTC         float64 `json:"ctc,omitempty" range:"share" fixed:"" group:"Sound" placeholder:"SHARE" help:"Share of the rnn's loss, and of its search's scores, that comes from CTC."`
	SpecAugment float64 `json:"spec-augment,omitempty" range:"share" group:"Sound" placeholder:"SHARE" help:"Warp each clip a little, and hide this share of its bands and half as much of its time; 0 is neither."`
	Window      int     `json:"window,omitempty" range:"0,30" group:"Sound" placeholder:"SECONDS" help:"The most that the model hears at once; 0 is Whisper's own, or else the longest clip. Whisper is faster with less."`
	Language    string  `json:"language,omitempty" group:"Sound" placeholder:"CODE" help:"The language that Whisper is taught for the clips; by default the one that it hears."`

	// Encoder (one direction) and Decoder, which go together, replace Cell with any registered
	// cells. Units then sizes only the Attention, so set it to the width of Decoder's output.
	// A Transformer takes a Decoder alone, in place of its decoder's self-attention.
	// Mechanism replaces Attention, and Network replaces Architecture with any registered one.
	// The name that is replaced becomes "custom".
	Network   seq2seq.Architecture `json:"-" kong:"-"`
	Encoder   rnn.Cell             `json:"-" kong:"-"`
	Decoder   rnn.Cell             `json:"-" kong:"-"`
	Mechanism attention.Mechanism  `json:"-" kong:"-"`

	Dropout        float64 `json:"dropout" range:"share" group:"Regularisation" placeholder:"P" help:"Dropout on the embeddings and the attention layer."`
	MemoryDropout  float64 `json:"memory-dropout,omitempty" range:"share" group:"Regularisation" placeholder:"P" help:"Dropout on the encoder's outputs, which the attention reads; in a Transformer, on the attention's weights."`
	TokenDropout   float64 `json:"token-dropout" range:"share" group:"Regularisation" placeholder:"P" help:"Chance of dropping a token's whole embedding."`
	SubwordDropout float64 `json:"subword-dropout" range:"share" group:"Regularisation" placeholder:"P" help:"Chance of passing over a subword merge, drawn anew each epoch."`
	MadeUpStems    int     `json:"made-up-stems,omitempty" range:"0,100" group:"Regularisation" placeholder:"N" help:"Add so many versions of each pair to an epoch, with random letters in what its sides share."`
	LabelSmoothing float64 `json:"label-smoothing" range:"share" group:"Regularisation" placeholder:"P" help:"Share of each target that is spread over all tokens."`
	WeightDecay    float64 `json:"weight-decay" range:"0,10" group:"Regularisation" placeholder:"X" help:"Decoupled weight decay (AdamW)."`
	WeightDecayFor string  `json:"weight-decay-for,omitempty" bypath:"" group:"Regularisation" placeholder:"PATTERN=X" help:"Another weight decay for the parameters whose paths match, such as */bias=0,*_embedding=0."`
	Average        float64 `json:"average" range:"share" group:"Regularisation" placeholder:"DECAY" help:"Score and keep a moving average of the weights, such as 0.999."`

	Epochs      int     `json:"epochs" zero:"40" range:"1,1000000" group:"Updates" placeholder:"N" help:"Most passes over the data."`
	BatchSize   int     `json:"batch-size" zero:"32" range:"1,4096" group:"Updates" placeholder:"N" help:"Pairs in a batch."`
	BatchTokens int     `json:"batch-tokens,omitempty" range:"0,1000000" group:"Updates" placeholder:"N" help:"Size batches by tokens, counting each pair's longer side; 0 sizes them by pairs."`
	Accumulate  int     `json:"accumulate" zero:"1" range:"1,4096" group:"Updates" placeholder:"N" help:"Batches in an update."`
	Optimizer   string  `json:"optimizer,omitempty" zero:"adam" choices:"adam,muon" group:"Updates" placeholder:"NAME" help:"adam, or muon for the hidden matrices and Adam for the rest."`
	Rate        float64 `json:"rate" zero:"0.001" group:"Updates" placeholder:"X" help:"The learning rate."`
	RateFor     string  `json:"rate-for,omitempty" bypath:"" group:"Updates" placeholder:"PATTERN=X" help:"Another rate for the parameters whose paths match, such as encoder=0.0001."`
	Warmup      int     `json:"warmup" group:"Updates" placeholder:"N" help:"Updates over which the rate rises from zero."`
	Decay       string  `json:"decay" zero:"none" choices:"none,inverse-sqrt,linear,cosine" group:"Updates" placeholder:"KIND" help:"How the rate falls after the warm-up: none, inverse-sqrt, or, to zero at the last epoch, linear or cosine."`
	CoolDown    float64 `json:"cool-down,omitempty" range:"share" group:"Updates" placeholder:"SHARE" help:"Share of the epochs over which the rate falls to zero at the end. The run can still be lengthened."`
	ClipNorm    float64 `json:"clip-norm" group:"Updates" placeholder:"X" help:"Largest norm of a gradient; 0 is no limit."`
	Freeze      string  `json:"freeze,omitempty" group:"Updates" placeholder:"PATTERN" help:"Leave unchanged the parameters whose paths match, such as encoder,*_embedding."`
	LoRA        int     `json:"lora,omitempty" name:"lora" range:"0,1024" group:"Updates" placeholder:"RANK" help:"Train only a small adapter of this rank, such as 16, for the model to fine-tune; 0 trains all the weights."`
	Seed        uint64  `json:"seed" group:"Updates" placeholder:"N" help:"Seed of the initial weights, the order and the dropout."`

	DevScore        string  `json:"dev-score" zero:"loss" group:"Selection" placeholder:"NAME" help:"What picks the best epoch: loss or, by greedy decoding, wer, wrong, exact, edit, cer, bleu or chrf."`
	Patience        int     `json:"patience" group:"Selection" placeholder:"N" help:"Stop after so many epochs with no better dev score; 0 is never."`
	PlateauFactor   float64 `json:"plateau-factor" range:"share" group:"Selection" placeholder:"X" help:"Multiply the rate by this on a plateau of the dev score; 0 is off."`
	PlateauPatience int     `json:"plateau-patience" group:"Selection" placeholder:"N" help:"Epochs on a plateau that pass before the next one lowers the rate."`
	PlateauGain     float64 `json:"plateau-gain" range:"share" group:"Selection" placeholder:"X" help:"A smaller relative gain counts as a plateau."`

	origin settingsOrigin `json:"-"`
}

// Sound is the SourceTokens of a model whose sources are sound.
const Sound text.Unit = "sound"

// Custom is the name of a part that was given as a value.
const Custom = "custom"

// resolveSettings fills in the defaults and checks the settings.
func resolveSettings(s Settings) (Settings, error) {
	s = WithDefaults(s)
	if s.Network != nil {
		s.Architecture = Custom
	}
	if s.Decoder != nil {
		s.Cell = Custom
	}
	if s.Mechanism != nil {
		s.Attention = Custom
	}
	return s, Check(s)
}

// Check refuses a value that is out of range, and settings that contradict each other.
func Check(s Settings) error {
	for setting := range s.all() {
		if err := setting.check(); err != nil {
			return err
		}
	}
	switch {
	case len(s.SourcePrefix) > text.MaxLineBytes || !utf8.ValidString(s.SourcePrefix):
		return errors.Errorf("source-prefix must be UTF-8 of at most %d bytes", text.MaxLineBytes)
	case s.Architecture == transformerName && s.Encoder != nil:
		return errors.New("a Transformer has no Encoder cell")
	case (s.Architecture == transformerName || s.Architecture == "transducer") && s.Mechanism != nil:
		return errors.Errorf("a %s has its own attention, and takes no Mechanism", s.Architecture)
	case s.Architecture != transformerName && (s.Encoder == nil) != (s.Decoder == nil):
		return errors.New("give both an Encoder and a Decoder cell, or neither")
	case s.SourceTokens != Sound && (s.CTC > 0 || s.SpecAugment > 0 || s.Window > 0 || s.Language != ""):
		return errors.New("ctc, spec-augment, window and language are for sound: use the preset speech")
	case s.SourceTokens == Sound && (s.Copy || s.SourcePrefix != ""):
		return errors.New("copy and source-prefix are for text, and the sources are sound")
	case s.SourceTokens == Sound && s.DevScore == "wer":
		return errors.New("the dev-score wer counts wrong lines: the word error rate of speech is edit")
	case s.JointVocabulary && s.SourceTokens != s.TargetTokens:
		return errors.Errorf("joint-vocabulary needs the same tokens on both sides, not %s and %s", s.SourceTokens, s.TargetTokens)
	case s.MadeUpStems > 0 && !tokenize.IsLetters(s.SourceTokens):
		return errors.Errorf("made-up-stems needs characters as source tokens, not %s", s.SourceTokens)
	case s.SubwordDropout > 0 && s.SourceTokens != text.Subwords && s.TargetTokens != text.Subwords:
		return errors.New("subword-dropout needs subwords on at least one side")
	}
	return limits.OneOf("dev-score", s.DevScore, devScoreNames()...)
}

// WithoutParts drops the parts that were given as values. A model has them in its network.
func WithoutParts(s Settings) Settings {
	s.Network, s.Encoder, s.Decoder, s.Mechanism, s.origin = nil, nil, nil, nil, settingsOrigin{}
	return s
}

// LearningOf says how a run chooses its tokens. format is that of the version that began it.
func LearningOf(s Settings, format int) tokenize.Learning {
	options := func(unit text.Unit, foldings string) text.TokenizerOptions {
		o := text.TokenizerOptions{Unit: unit, NFKC: strings.Contains(foldings, "nfkc"), Lowercase: strings.Contains(foldings, "lowercase"), Legacy: format == 1}
		if unit == text.Subwords {
			o.Size = s.VocabularySize
		}
		return o
	}
	l := tokenize.Learning{
		Source: options(s.SourceTokens, s.Normalize+s.NormalizeSource), Target: options(s.TargetTokens, s.Normalize),
		Joint: s.JointVocabulary, Size: s.VocabularySize, MinCount: s.MinCount, Symbols: format > 2,
	}
	if l.Target.KeepSpaces = format > 1; s.SourceTokens == Sound {
		l.Source, l.Joint, l.TargetsOnly = l.Target, true, true
	}
	return l
}

// LossScore is the dev score that needs no decoding.
const LossScore = "loss"

func devScoreNames() []string {
	names := []string{LossScore}
	for _, metric := range text.Metrics() {
		names = append(names, string(metric))
	}
	return names
}
