package serve

import (
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"strings"

	"github.com/pkg/errors"
)

func isList(data json.RawMessage) bool   { return bytes.HasPrefix(data, []byte("[")) }
func isObject(data json.RawMessage) bool { return bytes.HasPrefix(data, []byte("{")) }
func isText(data json.RawMessage) bool   { return bytes.HasPrefix(data, []byte(`"`)) }

// decodeObject sets the fields of a struct that data has keys for, and refuses any other key.
// Its errors call the object what, and speak of JSON and not of Go. Nil data changes nothing.
func decodeObject(data []byte, target any, what string) error {
	if data == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(target)
	if err == nil {
		if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
			return errors.Errorf("%s has more after its JSON object", what)
		}
		return nil
	}
	if wrong := (*json.UnmarshalTypeError)(nil); errors.As(err, &wrong) {
		if wrong.Field != "" {
			what += ": " + wrong.Field[strings.LastIndex(wrong.Field, ".")+1:] // without the embedded structs' names
		}
		return errors.Errorf("%s must be %s, but is a JSON %s", what, kindNames[wrong.Type.Kind()], wrong.Value)
	}
	if key, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok { // this error has no type
		return errors.Errorf("%s: unknown key %s; the keys are %s", what, key, strings.Join(keysOf(target), ", "))
	}
	return errors.Errorf("%s is not JSON: %v", what, err)
}

var kindNames = map[reflect.Kind]string{
	reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.Uint64: "a whole number from 0",
	reflect.Float64: "a number", reflect.String: "a string", reflect.Struct: "an object",
}

func keysOf(target any) (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeOf(target).Elem()) {
		if !field.Anonymous {
			keys = append(keys, field.Tag.Get("json"))
		}
	}
	return keys
}
