package conformance

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/gorgoseq/gorgoseq/lookup"
	"github.com/pkg/errors"
	"gorgonia.org/tensor"
)

func init() {
	register("lookup", runLookup)
	register("string_hash", runStringHash)
}

type lookupHasher struct {
	Hasher  string
	HashKey [2]uint64 `json:"hash_key"`
}

func (h lookupHasher) hash() lookup.Hash {
	return lookup.Hash{Strong: h.Hasher == "strong", Key: h.HashKey}
}

func runStringHash(t *testing.T, c *testCase) (results, error) {
	settings := config[struct {
		lookupHasher
		Buckets uint64 `json:"num_buckets"`
	}](t, c)
	var buckets []int64
	for _, key := range elements[string](c.Inputs["keys"]) {
		buckets = append(buckets, int64(settings.hash().Sum(key)%settings.Buckets))
	}
	return results{Outputs: tensors{"buckets": dense(c.Inputs["keys"].Shape(), buckets)}}, nil
}

type lookupStep struct {
	lookupHasher
	Op, Type, File, Delimiter string
	KeyDtype                  string          `json:"key_dtype"`
	ValueDtype                string          `json:"value_dtype"`
	KeyIndex                  any             `json:"key_index"`
	ValueIndex                any             `json:"value_index"`
	Default                   json.RawMessage `json:"default_value"`
	VocabSize                 *int            `json:"vocab_size"`
	OOVBuckets                int             `json:"num_oov_buckets"`
	InitialBuckets            int             `json:"initial_num_buckets"`
}

type lookupMutableTable interface {
	Insert(keys, values *tensor.Dense) error
	Remove(keys *tensor.Dense) error
}

func runLookup(t *testing.T, c *testCase) (results, error) {
	// The one quirk is TensorFlow's limits on rank. We have none.
	if c.Quirk != "" {
		c.Error = nil
	}
	got := results{Outputs: tensors{}, Refused: map[int]error{}, CompareQuirk: true}
	var table lookup.Table
	for i, step := range config[struct{ Script []lookupStep }](t, c).Script {
		in, prefix := c.Inputs.under(strconv.Itoa(i)), strconv.Itoa(i)+"/"
		if step.Op == "create" {
			table, got.Refused[i] = lookupCreate(t, step, in)
			continue
		}
		if key, _ := table.Types(); key.Dtype == tensor.Int && in["keys"] != nil && isInteger(in["keys"]) {
			in["keys"] = asInt(in["keys"]) // ids are int here, and int64 in TensorFlow
		}
		switch step.Op {
		case "lookup":
			got.Outputs[prefix+"values"], got.Refused[i] = table.Lookup(in["keys"])
		case "insert":
			got.Refused[i] = table.(lookupMutableTable).Insert(in["keys"], in["values"])
		case "remove":
			got.Refused[i] = table.(lookupMutableTable).Remove(in["keys"])
		case "size":
			got.Outputs[prefix+"size"] = dense(nil, []int{table.Len()})
		case "export":
			got.Outputs[prefix+"keys"], got.Outputs[prefix+"values"] = table.Export()
		default:
			t.Fatalf("unknown op %q", step.Op)
		}
	}
	return got, nil
}

// lookupCreate turns the step's dtypes into type arguments.
func lookupCreate(t *testing.T, step lookupStep, in tensors) (lookup.Table, error) {
	if keys := cmp.Or(in["keys"], in["empty_key"]); keys != nil {
		step.KeyDtype = keys.Dtype().String()
	}
	if in["default"] != nil {
		step.ValueDtype = in["default"].Dtype().String()
	}
	return map[string]func(*testing.T, lookupStep, tensors) (lookup.Table, error){
		"string int64":   lookupCreateTyped[string, int64],
		"string float32": lookupCreateTyped[string, float32],
		"string float64": lookupCreateTyped[string, float64],
		"int64 string":   lookupCreateTyped[int64, string],
		"int64 int64":    lookupCreateTyped[int64, int64],
		"int64 float32":  lookupCreateTyped[int64, float32],
		"int64 float64":  lookupCreateTyped[int64, float64],
	}[cmp.Or(step.KeyDtype, "string")+" "+cmp.Or(step.ValueDtype, "int64")](t, step, in)
}

func lookupCreateTyped[K lookup.Key, V lookup.Value](t *testing.T, step lookupStep, in tensors) (lookup.Table, error) {
	switch step.Type {
	case "HashTable":
		if !in["default"].IsScalar() {
			return nil, errors.New("NewStatic's signature rules out a default that is not a scalar")
		}
		return lookup.NewStatic(elements[K](in["keys"]), elements[V](in["values"]), elements[V](in["default"])[0])
	case "MutableHashTable":
		return lookup.NewMutable[K](lookup.MutableOptions[V]{ValueShape: in["default"].Shape(), Default: elements[V](in["default"])})
	case "MutableDenseHashTable":
		return lookup.NewDense(lookup.DenseOptions[K, V]{
			KeyShape: in["empty_key"].Shape(), ValueShape: in["default"].Shape(), Default: elements[V](in["default"]),
			EmptyKey: elements[K](in["empty_key"]), DeletedKey: elements[K](in["deleted_key"]), Buckets: step.InitialBuckets,
		})
	case "TextFile":
		return lookup.ReadStatic[K](step.textFile(t), lookupDefault(t, step, *new(V)))
	case "index_table_from_file":
		return lookup.ReadIndex[K](step.textFile(t), step.indexOptions(t))
	case "index_table_from_tensor":
		return lookup.NewIndex(elements[K](in["keys"]), step.indexOptions(t))
	case "index_to_string_table_from_file":
		return lookup.ReadIndexToString(step.textFile(t), lookupDefault(t, step, "UNK"))
	case "index_to_string_table_from_tensor":
		return lookup.NewIndexToString(elements[string](in["values"]), lookupDefault(t, step, "UNK")), nil
	}
	t.Fatalf("unknown table %q", step.Type)
	return nil, nil
}

func lookupDefault[T any](t *testing.T, step lookupStep, value T) T {
	if step.Default != nil {
		if err := json.Unmarshal(step.Default, &value); err != nil {
			t.Fatal(err)
		}
	}
	return value
}

func (s lookupStep) indexOptions(t *testing.T) lookup.IndexOptions {
	return lookup.IndexOptions{Buckets: s.OOVBuckets, Hash: s.hash(), Default: lookupDefault[*int](t, s, nil)}
}

func (s lookupStep) textFile(t *testing.T) lookup.TextFile {
	column := func(index any) lookup.Column {
		if field, ok := index.(float64); ok {
			return lookup.Column(field) + 1
		}
		return map[any]lookup.Column{"whole_line": lookup.WholeLine, "line_number": lookup.LineNumber}[index]
	}
	file := lookup.TextFile{
		Path: filepath.Join(t.TempDir(), "table"),
		Key:  column(s.KeyIndex), Value: column(s.ValueIndex), Delimiter: s.Delimiter,
	}
	if s.VocabSize != nil {
		file.Lines = cmp.Or(*s.VocabSize, -1) // our 0 means "all", so the invalid counts start at -1
	}
	if err := os.WriteFile(file.Path, []byte(s.File), 0o666); err != nil {
		t.Fatal(err)
	}
	return file
}
