package text

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

// jsonCells returns the text of each key of an object that names a column and is not null.
func jsonCells(row string) (map[string]string, error) {
	var object struct{ Source, Target, Features, Prefix json.RawMessage }
	if row = strings.TrimFunc(row, isStray); !strings.HasPrefix(strings.TrimSpace(row), "{") {
		return nil, errors.New(`expected one JSON object on each line, such as {"source": "a", "target": "b"}`)
	}
	if err := json.Unmarshal([]byte(row), &object); err != nil {
		return nil, errors.Wrap(err, "expected one whole JSON object on each line")
	}
	if object.Source == nil {
		var all map[string]json.RawMessage
		_ = json.Unmarshal([]byte(row), &all) // it is an object
		keys := slices.Collect(maps.Keys(all))
		if file, transcript, ok := soundColumns(keys); ok && soundFileName.MatchString(strings.Trim(string(all[keys[file]]), `"`)) {
			object.Source, object.Target = all[keys[file]], all[keys[transcript]]
		}
	}
	cells := map[string]string{}
	for i, value := range []json.RawMessage{object.Source, object.Target, object.Features, object.Prefix} {
		var cell string
		switch {
		case value == nil || string(value) == "null":
			continue
		case json.Unmarshal(value, &cell) == nil:
		case json.Unmarshal(value, new(json.Number)) == nil:
			cell = string(value)
		default:
			return nil, errors.Errorf("%q must be a string", allColumns[i])
		}
		if strings.Contains(cell, "\x00") {
			return nil, errors.Errorf("%q has a NUL character", allColumns[i])
		}
		cells[allColumns[i]] = cell
	}
	return cells, nil
}

var lineBreaks = strings.NewReplacer("\r", " ", "\n", " ")

// jsonExample returns the example in an object. Features and a prefix are optional.
func (r *Reader) jsonExample(row string) (e Example, err error) {
	cells, err := jsonCells(row)
	if err != nil {
		return e, err
	}
	for name, cell := range cells {
		if !r.format.keepsLayout {
			cells[name] = lineBreaks.Replace(cell)
		}
	}
	_, hasTarget := cells[targetColumn]
	for _, name := range r.columnsOfRow(hasTarget) {
		cell, present := cells[name]
		if !present && (name == sourceColumn || name == targetColumn) {
			return Example{}, errors.Errorf("the object has no %q; the keys that are read are source, target, features and prefix", name)
		}
		e.set(name, cell, r.format)
	}
	if r.format.Columns == "" {
		e.set(featuresColumn, cells[featuresColumn], r.format)
		e.set(prefixColumn, cells[prefixColumn], r.format)
	}
	return e, nil
}
