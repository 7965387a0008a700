package recipe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/tokenize"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// This file has what differs for a run that trains an adapter.

// checkAdapter refuses settings and a path that do not suit an adapter, or the base of one.
func checkAdapter(s settings.Settings, o Options) error {
	init := o.Init
	switch {
	case init == nil && s.LoRA > 0:
		return errors.New("lora adapts a model that exists: name one with init")
	case init == nil:
		return nil
	case init.Adapter == nil && s.LoRA > 0:
		return init.AsBase().CheckSpared(o.Path)
	case init.Adapter == nil:
		return nil
	case s.LoRA > 0 && s.LoRA != init.Description.Settings.LoRA:
		return errors.Errorf("lora cannot be set to %d, because the adapter to go on with has the rank %d; for a new one, start from its base",
			s.LoRA, init.Description.Settings.LoRA)
	}
	return init.Adapter.Base.CheckSpared(o.Path)
}

// borrowWeights gives the run's model those of init, and factors unless init has some.
func (r *run) borrowWeights(init *modelfile.Model) (err error) {
	m := r.model
	if r.base, err = init.LendTo(m.Store); err != nil {
		return err
	}
	if m.Description.Base = r.base.Name(); init.Adapter == nil {
		err = m.Network.AddFactors(m.Store, m.Description.Settings.LoRA)
	}
	if err == nil && m.Info().Adapter.Parameters == 0 {
		err = errors.New("lora finds nothing to adapt: the network has no nn.Linear or nn.Dense")
	}
	m.Store.Freeze()
	return err
}

// ownFile returns the description and the store of a file at the run's path, without loading any base.
func ownFile(path string) (*modelfile.Model, error) {
	store, err := nn.LoadStore(path)
	if err != nil {
		return nil, err
	}
	if store.BaseChecksum() == "" {
		return modelfile.Decode(store, nil)
	}
	d, err := modelfile.Describe(path)
	d.Settings = settings.WithDefaults(d.Settings)
	return &modelfile.Model{Description: d, Store: store}, err
}

// mostUnknown is the share of the pairs that may have text which an adapter's base lacks. Corpora have a few odd characters.
const mostUnknown = 0.02

// unknownTokens finds the pairs that a model cannot read or write. Fine-tuning would add tokens for them, and an adapter cannot.
func unknownTokens(m *modelfile.Model, pairs *text.Corpus) []Doubt {
	var line, count, faulty int
	var example string
	for i := range settings.Surveyed(pairs.Len()) {
		e := pairs.At(i)
		count++
		if lost := firstLost(m, e); lost != "" {
			if faulty++; faulty == 1 {
				line, example = e.Line, lost
			}
		}
	}
	if faulty == 0 {
		return nil
	}
	share := float64(faulty) / float64(count)
	reason := fmt.Sprintf("the model has no token for %q, and an adapter cannot add one; %.3g%% of the pairs have such text, "+
		"which fine-tuning without --lora would learn", example, 100*share)
	return []Doubt{{UnknownTokens, line, reason, share > mostUnknown}}
}

// firstLost returns a piece of a pair that the model neither has a token for nor can copy, or "".
func firstLost(m *modelfile.Model, e text.Example) string {
	unknown := func(side tokenize.Side, line string) []string { return slices.DeleteFunc(side.Split(line), side.Knows) }
	lost := unknown(m.Target, e.Target)
	if m.Network.Copies() {
		lost = slices.DeleteFunc(lost, func(token string) bool { return strings.Contains(e.Source, strings.TrimSpace(token)) })
	} else if m.Description.Sound == nil {
		lost = append(lost, unknown(m.Source, e.Source)...)
	}
	return append(lost, m.Target.FirstChanged(e.Target))[0]
}
