package pretrained

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/mel"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/listen"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/transformer"
	"github.com/pkg/errors"
)

func init() {
	families["whisper"] = family{whisper, writeWhisperConfig, "WhisperForConditionalGeneration"}
}

// whisper is Whisper (Radford et al., 2022). Transformers gives its layers BART's names.
func whisper(file config) (blueprint, error) {
	c := struct {
		bartConfig
		Bins            int `json:"num_mel_bins"`
		SourcePositions int `json:"max_source_positions"`
		TargetPositions int `json:"max_target_positions"`
	}{bartConfig{
		Vocabulary: multilingualTokens, Width: 384, EncoderLayers: 4, DecoderLayers: 4, Heads: 6, DecoderHeads: 6,
		FeedForward: 1536, DecoderFeedForward: 1536, Activation: "gelu", Tied: true,
	}, 80, 1500, 448}
	if err := cmp.Or(file.decode(&c), file.require(map[string]any{"scale_embedding": false})); err != nil {
		return blueprint{}, err
	}
	b, err := c.blueprint()
	m := &b.model
	m.Positions, m.PositionLimit, m.SourcePositionLimit = transformer.Learned, c.TargetPositions, c.SourcePositions
	m.NormFirst, m.NoKeyBias, m.TieSource, m.OutputBias = true, true, false, false
	b.modules["frames/0"], b.modules["frames/1"] = "encoder.conv1", "encoder.conv2"
	b.sound = &modelfile.Sound{Bins: c.Bins, Seconds: c.SourcePositions * m.FrameStride() / mel.PerSecond}
	if c.SourcePositions*m.FrameStride()%mel.PerSecond != 0 {
		err = cmp.Or(err, errors.Errorf("max_source_positions is %d, which is no whole number of seconds", c.SourcePositions))
	}
	b.tokenizer, b.tokens, b.outputKernel = "WhisperTokenizer", tokenIDs{Start: new(50257), End: ids{50256}}, "proj_out.weight"
	b.rate, b.complete = 0.015/float64(max(c.Width, 1)), completeWhisper // a fortieth of the rates of its training, about
	return b, err
}

// multilingualTokens is the smallest vocabulary of a model that knows more than English.
const multilingualTokens = 51865

// completeWhisper reads how the model is steered, and checks that it hears as the original does.
func completeWhisper(folder fs.FS, generation config, b *blueprint, p *modelfile.Imported) error {
	g := struct {
		IsMultilingual bool     `json:"is_multilingual"`
		Heads          [][2]int `json:"alignment_heads"`
		NotFirst       []int    `json:"begin_suppress_tokens"`
		Language, Task string
	}{IsMultilingual: b.targetVocabulary >= multilingualTokens}
	if err := cmp.Or(generation.decode(&g), checkFrames(folder, b.sound)); err != nil {
		return err
	}
	var missing error
	id := func(names ...string) int {
		for _, name := range names {
			if id, known := p.Target.ID("<|" + name + "|>"); known {
				return id
			}
		}
		missing = cmp.Or(missing, errors.Errorf("the tokeniser lacks Whisper's token <|%s|>", names[0]))
		return 0
	}
	p.Start = id("startoftranscript")
	w := &modelfile.Whisper{
		Transcribe: id("transcribe"), Translate: id("translate"), NoTimestamps: id("notimestamps"),
		NoSpeech: id("nospeech", "nocaptions"), Previous: id("startofprev"), NotFirst: g.NotFirst, Languages: map[string]int{},
	}
	for id := p.Start + 1; g.IsMultilingual && id < w.Translate; id++ {
		w.Languages[strings.Trim(p.Target.Token(id), "<|>")] = id
	}
	w.Language, w.Translates = strings.Trim(g.Language, "<|>"), g.Task == "translate"
	if _, err := listen.LanguageID(w, w.Language); err != nil && missing == nil {
		return errors.Wrap(err, generationFile)
	}
	b.sound.Whisper, b.model.AlignmentHeads, p.Generation.MaxLength = w, alignmentHeads(g.Heads, b.model), 0
	return missing
}

// alignmentHeads returns those that are listed. If there are none, or they are left over from a deeper model that this
// one was distilled from, it returns all those of the upper half of the layers, as the original does.
func alignmentHeads(listed [][2]int, m transformer.Model) string {
	if len(listed) == 0 || slices.ContainsFunc(listed, func(at [2]int) bool { return at[0] >= m.DecoderLayers }) {
		listed = nil
		for i := m.DecoderLayers / 2 * m.Heads; i < m.DecoderLayers*m.Heads; i++ {
			listed = append(listed, [2]int{i / m.Heads, i % m.Heads})
		}
	}
	var heads []string
	for _, at := range listed {
		heads = append(heads, fmt.Sprintf("%d:%d", at[0], at[1]))
	}
	return strings.Join(heads, " ")
}

const framesFile = "preprocessor_config.json"

// checkFrames refuses a model that was trained on other frames than ours. Many folders do not say.
func checkFrames(folder fs.FS, sound *modelfile.Sound) error {
	c, err := readConfig(folder, framesFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Wrap(c.require(map[string]any{
		"sampling_rate": float64(mel.Rate), "n_fft": float64(mel.Span), "hop_length": float64(mel.Hop),
		"feature_size": float64(sound.Bins), "padding_value": 0.0, "do_normalize": false,
	}), framesFile)
}

func writeWhisperConfig(m transformer.Model, file *modelfile.Model) object {
	entries := writeBART(m, file)
	for _, key := range []string{"max_position_embeddings", "normalize_before", "normalize_embedding"} {
		delete(entries, key)
	}
	entries["num_mel_bins"], entries["max_source_positions"], entries["max_target_positions"] = file.Network.Task.FrameWidth, m.SourcePositionLimit, m.PositionLimit
	entries["begin_suppress_tokens"] = nil // the default has the ids of one vocabulary
	return entries
}

// writeWhisper undoes [completeWhisper].
func writeWhisper(file *modelfile.Model, files map[string]object) {
	m, sound := file.Network.Architecture.(transformer.Model), file.Description.Sound
	var heads [][2]int
	for head := range strings.FieldsSeq(m.AlignmentHeads) {
		var at [2]int
		_, _ = fmt.Sscanf(head, "%d:%d", &at[0], &at[1]) // the network has checked them
		heads = append(heads, at)
	}
	w, g := sound.Whisper, files[generationFile]
	maps.Copy(g, object{
		"is_multilingual": len(w.Languages) > 0, "alignment_heads": heads, "max_length": m.PositionLimit, "bos_token_id": file.Origin.End,
		"begin_suppress_tokens": w.NotFirst, "no_timestamps_token_id": w.NoTimestamps, "prev_sot_token_id": w.Previous,
		"suppress_tokens": file.Origin.Generation.Banned, // without the timestamps, which may have no tokens
	})
	if languages := (object{}); len(w.Languages) > 0 {
		for _, id := range w.Languages {
			languages[file.Target.Token(id)] = id
		}
		g["lang_to_id"], g["task_to_id"] = languages, object{"transcribe": w.Transcribe, "translate": w.Translate}
		g["forced_decoder_ids"] = [][]any{{1, nil}, {2, w.Transcribe}} // or a detected language would have no task after it
	}
	if id, _ := listen.LanguageID(w, w.Language); id != 0 { // it has been checked
		g["language"] = file.Target.Token(id)
	}
	if w.Translates {
		g["task"] = "translate"
	}
	files[framesFile] = object{
		"feature_extractor_type": "WhisperFeatureExtractor", "processor_class": "WhisperProcessor", "feature_size": sound.Bins,
		"sampling_rate": mel.Rate, "n_fft": mel.Span, "hop_length": mel.Hop, "chunk_length": sound.Seconds,
	}
}
