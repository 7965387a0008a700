package translate

import (
	"encoding/json"

	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
)

// Format 1 has one architecture, and its network is a [seq2seq.Model] with the task filled in. It is
// still written by a run that continues a checkpoint of that time, so that the run ends as it would have.
const format1Architecture = "attentional-rnn"

func (d *description) setFormat1Network(n network) (err error) {
	m, ok := n.architecture.(seq2seq.Model)
	if !ok {
		return errors.New("the checkpoint is that of an rnn: its architecture cannot change")
	}
	t := n.task
	m.SourceVocabulary, m.TargetVocabulary, m.Start, m.End = t.SourceVocabulary, t.TargetVocabulary, t.Start, t.End
	m.Dropout, m.MemoryDropout, m.TokenDropout, m.LabelSmoothing = t.Dropout, t.MemoryDropout, t.TokenDropout, d.Settings.LabelSmoothing
	d.Architecture = format1Architecture
	d.Network, err = json.Marshal(m)
	return errors.WithStack(err)
}

func (d description) format1Network(source, target side) (network, error) {
	if d.Architecture != format1Architecture {
		return network{}, errors.Errorf("the model is damaged: format 1 has no architecture %.40q", d.Architecture)
	}
	var m seq2seq.Model
	if err := json.Unmarshal(d.Network, &m); err != nil {
		return network{}, errors.Wrap(err, "cannot read its network")
	}
	switch {
	case m.SourceVocabulary != source.Len() || m.TargetVocabulary != target.Len():
		return network{}, errors.New("the model is damaged: its network and its vocabularies differ in size")
	case m.Start != startID || m.End != endID:
		return network{}, errors.New("the model is damaged: its network has the wrong start or end token")
	}
	m.SourceVocabulary, m.TargetVocabulary, m.Start, m.End = 0, 0, 0, 0
	m.Dropout, m.MemoryDropout, m.TokenDropout, m.LabelSmoothing = 0, 0, 0, 0
	n, err := newNetwork(m, d.Settings, source, target)
	return n, errors.Wrap(err, "the model is damaged")
}
