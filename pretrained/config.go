package pretrained

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
)

const configFile = "config.json"

// config is a JSON object. Its keys are many, and most have no effect, so unknown ones are ignored.
type config []byte

func readConfig(folder fs.FS, name string) (config, error) {
	data, err := fs.ReadFile(folder, name)
	return bytes.TrimPrefix(data, []byte("\ufeff")), errors.WithStack(err)
}

// decode sets those fields of a struct that the object has. A null leaves a field as it is.
func (c config) decode(into any) error {
	lineAt := func(offset int64) int { return 1 + bytes.Count(c[:offset], []byte("\n")) }
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	switch err := json.Unmarshal(c, into); {
	case errors.As(err, &syntax):
		return errors.Wrapf(err, "line %d", lineAt(syntax.Offset))
	case errors.As(err, &mismatch) && mismatch.Field != "":
		key := mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:]
		return errors.Errorf("line %d: %s has a JSON %s, and only a value of type %v is supported", lineAt(mismatch.Offset), key, mismatch.Value, mismatch.Type)
	case mismatch != nil:
		return errors.New("it is not a JSON object")
	default:
		return errors.WithStack(err)
	}
}

// without leaves out some entries, which the object must have.
func (c config) without(keys []string) (config, error) {
	var entries map[string]json.RawMessage
	if err := c.decode(&entries); err != nil || len(keys) == 0 {
		return c, err
	}
	for _, key := range keys {
		if entries[key] == nil {
			return nil, errors.Errorf("it has no %.40q to ignore", key)
		}
	}
	maps.DeleteFunc(entries, func(key string, _ json.RawMessage) bool { return slices.Contains(keys, key) })
	rest, err := json.Marshal(entries)
	return rest, errors.WithStack(err)
}

// entriesOf undoes [config.decode].
func entriesOf(fields any) (entries object) {
	data, _ := json.Marshal(fields) // it came from JSON
	_ = json.Unmarshal(data, &entries)
	return entries
}

// require refuses any of these options that is neither null nor has the given value.
func (c config) require(only map[string]any) error {
	var options map[string]any
	if err := c.decode(&options); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(only)) {
		if value := options[key]; value != nil && !reflect.DeepEqual(value, only[key]) {
			text, _ := json.Marshal(value) // it came from JSON
			return errors.Errorf("the option %s = %.60s is not supported", key, text)
		}
	}
	return nil
}

var activations = map[string]nn.Activation{
	"relu": nn.ActivationRelu, "gelu": nn.ActivationGELU, "silu": nn.ActivationSiLU, "swish": nn.ActivationSiLU,
	"gelu_new": nn.ActivationGELUTanh, "gelu_pytorch_tanh": nn.ActivationGELUTanh,
}

// activation returns the one that Transformers knows by the name.
func activation(name string) (nn.Activation, error) {
	a, known := activations[name]
	if !known {
		return a, errors.Errorf("the activation %.40q is not supported, only %s", name, strings.Join(slices.Sorted(maps.Keys(activations)), ", "))
	}
	return a, nil
}

// activationName undoes [activation]. It is empty for one that Transformers lacks.
func activationName(a nn.Activation) string {
	for _, name := range slices.Sorted(maps.Keys(activations)) {
		if activations[name] == a {
			return name
		}
	}
	return ""
}
