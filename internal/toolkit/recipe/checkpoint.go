package recipe

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"github.com/gorgoseq/gorgoseq/internal/engine/exec"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/pkg/errors"
)

const (
	devPrint       = "the dev data"
	trialPrint     = "the run on all the pairs" // absent unless one follows
	holdOutPrint   = "hold-out"                 // absent unless a share was given
	customPrint    = "the custom parts"
	precisionPrint = "precision"          // only in what Resumed returns, since a resumed run may change it
	formatPrint    = "the model's format" // absent for format 1
)

// fingerprints names whatever must be the same when a run is resumed, or shared between processes.
func fingerprints(m *modelfile.Model, format int, pairs, dev *text.Corpus, init *modelfile.Model) (map[string]string, error) {
	d := m.Description
	prints := settings.ByName(d.Settings)
	if !settings.DecaysToTheEnd(d.Settings) {
		delete(prints, "epochs")
	}
	prints["the training data"], prints[devPrint], prints["init"] = corpusDigest(pairs), corpusDigest(dev), "none"
	switch isCustom := slices.Contains([]string{d.Settings.Architecture, d.Settings.Cell, d.Settings.Attention}, settings.Custom); {
	case isCustom && format == 1:
		rnn := m.Network.Architecture.(seq2seq.Model)
		parts, err := json.Marshal([]any{rnn.Encoder, rnn.Decoder, rnn.Attention})
		if err != nil {
			return nil, errors.WithStack(err)
		}
		prints[customPrint] = string(parts)
	case isCustom:
		prints[customPrint] = string(d.Network)
	}
	if format > 1 {
		prints[formatPrint] = strconv.Itoa(format)
	}
	if base := m.Store.BaseChecksum(); base != "" && init.Adapter == nil { // writing it would move it into the heap
		prints["init"] = fmt.Sprintf("a base with the checksum %.16s", base)
	} else if init != nil {
		hash := sha256.New()
		if err := init.SavedStore().Write(hash); err != nil {
			return nil, err
		}
		prints["init"] = fmt.Sprintf("a model with the hash %.8x", hash.Sum(nil))
	}
	return prints, nil
}

// addPrints names the caller's own optimiser and loss, if there are any.
func (o Options) addPrints(prints map[string]string) (err error) {
	if o.Loss != nil {
		prints["the loss"] = cmp.Or(o.LossName, settings.Custom)
	}
	if o.Optimizer != nil {
		prints["the custom optimiser"], err = train.DescribeOptimizer(o.Optimizer)
	}
	return err
}

// CheckpointPath returns where a run keeps its checkpoint, given the path of its model.
func CheckpointPath(model string) string { return model + ".checkpoint" }

// Resumed returns the settings and the fingerprints of the checkpoint that the run continues, or
// none if it starts afresh. Only rank 0 has the file, so every process of a group must call it.
func (o Options) Resumed() (*settings.Settings, map[string]string, error) {
	if !o.Resume {
		return nil, nil, nil
	}
	read, err := train.Distribute(o.Group, 1, func([]int) ([]map[string]string, error) {
		saved, err := train.Checkpoint{Path: CheckpointPath(o.Path)}.Summary()
		if errors.Is(err, fs.ErrNotExist) {
			return []map[string]string{o.printsOfReleasedModel()}, nil
		}
		if err != nil {
			return nil, err
		}
		saved.Fingerprints["epochs"], saved.Fingerprints[precisionPrint] = strconv.Itoa(saved.Epochs), saved.Precision
		return []map[string]string{saved.Fingerprints}, nil
	})
	if err != nil || len(read[0]) == 0 {
		return nil, nil, err
	}
	s, err := settings.FromNames(read[0])
	return &s, read[0], errors.Wrapf(err, "%s is damaged", CheckpointPath(o.Path))
}

// printsOfReleasedModel stands in for the deleted checkpoint of a model of format 2, so that its run is planned as
// it was then, and is known as its own. It is empty if the path has no such model, or may be overwritten.
func (o Options) printsOfReleasedModel() map[string]string {
	d, err := modelfile.Describe(o.Path)
	if err != nil || d.Format != 2 || len(d.Epochs) == 0 || o.Overwrite {
		return map[string]string{}
	}
	prints := settings.ByName(d.Settings)
	if prints[formatPrint] = "2"; d.Epochs[0].DevLoss == 0 {
		prints[devPrint] = corpusDigest(nil)
	}
	return prints
}

// formatOf returns the model format of the version that began a run, given the fingerprints that it resumes.
// The run keeps that version's vocabularies and recipe.
func formatOf(resumed map[string]string) int {
	switch {
	case len(resumed) > 0 && resumed[formatPrint] == "":
		return 1
	case resumed[formatPrint] == "2":
		return 2
	}
	return modelfile.Format
}

// precision is the one that was asked for, or else that of the run that is resumed, or else the fastest.
func (o Options) precision(resumed map[string]string) string {
	if o.Precision == "" && o.Device == "" && len(resumed) > 0 {
		return resumed[precisionPrint]
	}
	return cmp.Or(o.Precision, exec.FastestPrecision(o.Device))
}

// checkResumedEpochs explains why a run whose rate falls to zero cannot be lengthened.
func checkResumedEpochs(s settings.Settings, resumed map[string]string) error {
	isSameDecay := resumed["decay"] == strconv.Quote(s.Decay)
	if isSameDecay && settings.DecaysToTheEnd(s) && resumed["epochs"] != strconv.Itoa(s.Epochs) {
		return errors.Errorf("cannot resume: epochs is %d now but %s in the checkpoint, and a %s decay ends at the last epoch; to train for longer, fine-tune the model",
			s.Epochs, resumed["epochs"], s.Decay)
	}
	return nil
}
