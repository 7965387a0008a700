package speech

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/rnn"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

// tune sings two of three notes.
func tune(seed uint64) (samples []float32, words string) {
	random := rand.New(rand.NewPCG(seed, 0))
	samples = silence(0.3 * random.Float64())
	for range 2 {
		note := random.IntN(3)
		samples = slices.Concat(samples, silence(0.04), syllable(0.16, (300+400*float64(note))*(1+random.Float64()/20)))
		words += " " + []string{"do", "re", "mi"}[note]
	}
	return append(samples, silence(0.3*random.Float64())...), words[1:]
}

// tunes writes so many clips, and returns their table's path.
func tunes(t *testing.T, count int) string {
	folder, table := t.TempDir(), "file_name,text\r\n"
	for i := range count {
		samples, words := tune(uint64(i))
		name := fmt.Sprintf("cafe\u0301  %d.wav", i) // cleaning would change it
		check(t, os.WriteFile(filepath.Join(folder, name), wavOf(samples), 0o666))
		table += name + "," + words + "\r\n"
	}
	path := filepath.Join(folder, "tunes.csv")
	check(t, os.WriteFile(path, []byte(table), 0o666))
	return path
}

func trained(t *testing.T, s translate.Settings, table string, options translate.TrainOptions) (*translate.Model, error) {
	pairs, err := ReadTable(t.Context(), table, text.Format{})
	if err != nil {
		return nil, err
	}
	return Train(t.Context(), s, pairs, nil, options)
}

func smallPreset(t *testing.T, epochs int) translate.Settings {
	s, err := translate.Preset("speech")
	check(t, err)
	s.Units, s.Embedding, s.EncoderLayers, s.Epochs, s.BatchSize, s.Rate, s.Warmup, s.Average, s.SpecAugment = 32, 16, 1, epochs, 8, 0.01, 0, 0, 0.05
	s.Dropout, s.MemoryDropout, s.TokenDropout = 0, 0, 0
	return s
}

func TestThePresetLearnsToHear(t *testing.T) {
	model, err := trained(t, smallPreset(t, 25), tunes(t, 64), translate.TrainOptions{HoldOut: new(0.0)})
	check(t, err)
	small, err := model.Quantize()
	check(t, err)
	var samples []float32
	var want []string
	for seed := range uint64(4) {
		own, words := tune(1000 + seed)
		samples, want = slices.Concat(samples, own, silence(2)), append(want, words)
		for _, m := range []*translate.Model{model, small} {
			got, err := m.Hear(t.Context(), [][]float32{own}, translate.HearOptions{})
			if check(t, err); got[0].Text != words {
				t.Errorf("it heard %q for %q", got[0].Text, words)
			}
		}
	}
	result, err := Transcribe(t.Context(), model, bytes.NewReader(wavOf(samples)), Options{})
	if check(t, err); result.Text() != strings.Join(want, " ") || len(result.Segments) != len(want) || model.Info().Hearing.Seconds != 1 {
		t.Errorf("a recording of %q gives %+v", want, result.Segments)
	}
}

func TestAModelFollowsFromTheSoundsAndNotFromTheirFolder(t *testing.T) {
	whisper := randomWhisper(t, 0)
	tuning, ownCells, layers := whisper.Info().Settings, smallPreset(t, 2), smallPreset(t, 2)
	tuning.Epochs, tuning.Window = 2, 1
	ownCells.Encoder, ownCells.Decoder = rnn.Stack{rnn.GRU{Units: 16}}, rnn.GRU{Units: 32}
	layers.Architecture, layers.Cell = "transformer", ""
	for name, s := range map[string]translate.Settings{"whisper": tuning, "cells": ownCells, "transformer": layers} {
		var files [2]bytes.Buffer
		for i := range files {
			options := translate.TrainOptions{HoldOut: new(0.2), Threads: 1 + i, Path: filepath.Join(t.TempDir(), "m")}
			if name == "whisper" {
				options.Init = whisper
			}
			_, err := trained(t, s, tunes(t, 5), options)
			check(t, err)
			model, err := translate.Load(options.Path)
			check(t, err)
			if info := model.Info(); info.Hearing.Seconds != 1 || info.Epochs[0].DevScore == 0 || info.Epochs[1].DevLoss == info.Epochs[0].DevLoss {
				t.Errorf("%s: %+v", name, info)
			}
			check(t, model.Write(&files[i]))
		}
		if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
			t.Errorf("%s: the two models differ", name)
		}
	}
}

func TestABadClipIsAnErrorWithItsLineBeforeTraining(t *testing.T) {
	whole := wavOf(phrase(8))
	for want, content := range map[string][]byte{
		"line 4: open": nil, "line 4: /": {}, "ffmpeg": []byte("no sound, but words"), "is cut off: it has 1s of the 2s": whole[:len(whole)/2],
		"1 of 3 training clips": wavOf(silence(31)),
	} {
		table := tunes(t, 3)
		path := filepath.Join(filepath.Dir(table), "cafe\u0301  2.wav")
		if check(t, os.Remove(path)); content != nil {
			check(t, os.WriteFile(path, content, 0o666))
		}
		_, err := trained(t, smallPreset(t, 1), table, translate.TrainOptions{OnStart: func(translate.Plan) error { return os.ErrClosed }})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSettingsThatSoundCannotHaveAreRefused(t *testing.T) {
	table := tunes(t, 2)
	for want, change := range map[string]func(*translate.Settings){
		"word error rate of speech is edit": func(s *translate.Settings) { s.DevScore = "wer" },
		"transducer cannot read sound":      func(s *translate.Settings) { s.Architecture = "transducer" },
		"only for fine-tuning Whisper":      func(s *translate.Settings) { s.Language = "en" },
		"are for sound":                     func(s *translate.Settings) { s.SourceTokens = text.Words },
	} {
		s := smallPreset(t, 1)
		change(&s)
		if _, err := trained(t, s, table, translate.TrainOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
