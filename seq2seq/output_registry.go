package seq2seq

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/gorgoseq/gorgoseq/internal/registry"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
)

var outputs = registry.New[OutputLayer]("output layer", "seq2seq.RegisterOutput")

func init() { RegisterOutput[DenseOutput]("dense") }

// RegisterOutput gives the type L a name, under which a [Model] saves and loads it. Its options are
// its exported fields, as for [rnn.Register]. Call it from an init function: it panics if the name
// is empty or taken.
func RegisterOutput[L OutputLayer](name string) {
	registry.Register[OutputLayer, L](outputs, name, nil)
}

// unsavedOutput stands in a loaded model for a layer that had no name. It holds the layer's Go type.
type unsavedOutput string

func (u unsavedOutput) Logits(*nn.Scope, Readout) *gorgonia.Node {
	nn.Failf("the model's output layer, a %s, was not saved: set Output again, or name its type with seq2seq.RegisterOutput before saving", string(u))
	return nil
}

// modelFields is a Model without its JSON methods.
type modelFields Model

type savedModel struct {
	modelFields
	Output        json.RawMessage `json:"output,omitempty"`
	UnsavedOutput unsavedOutput   `json:"unsaved_output,omitempty"`
}

// MarshalJSON writes the settings, with the output layer if that is registered, and otherwise with a note of it.
func (m Model) MarshalJSON() (data []byte, err error) {
	saved := savedModel{modelFields: modelFields(m)}
	switch unsaved, isUnsaved := m.Output.(unsavedOutput); {
	case isUnsaved:
		saved.UnsavedOutput = unsaved
	case outputs.Has(m.Output):
		if saved.Output, err = outputs.Marshal(m.Output); err != nil {
			return nil, err
		}
	case m.Output != nil:
		saved.UnsavedOutput = unsavedOutput(fmt.Sprintf("%T", m.Output))
	}
	return json.Marshal(saved)
}

// UnmarshalJSON reads what [Model.MarshalJSON] wrote, and refuses any other field. If the output
// layer was not saved, one that m already has stays.
func (m *Model) UnmarshalJSON(data []byte) (err error) {
	saved := savedModel{modelFields: modelFields(*m)}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&saved); err != nil {
		return errors.WithStack(err)
	}
	loaded := Model(saved.modelFields)
	if saved.Output != nil {
		loaded.Output, err = outputs.Unmarshal(saved.Output)
	} else if saved.UnsavedOutput != "" && loaded.Output == nil {
		loaded.Output = saved.UnsavedOutput
	}
	if err == nil {
		*m = loaded
	}
	return err
}
