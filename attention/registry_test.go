package attention_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/gorgoseq/gorgoseq/attention"
	"github.com/gorgoseq/gorgoseq/nn"
)

func TestEveryMechanismIsSavedWithItsSettings(t *testing.T) {
	all, padding := mechanisms(3), -2.0
	all["padding score"] = attention.Bahdanau{PaddingScore: &padding}
	all["noise"] = attention.LuongMonotonic{Noise: 1.5}
	for name, mechanism := range all {
		data, err := json.Marshal(attention.Spec{Mechanism: mechanism})
		var loaded attention.Spec
		if err == nil {
			err = json.Unmarshal(data, &loaded)
		}
		if err != nil || !reflect.DeepEqual(loaded.Mechanism, mechanism) {
			t.Errorf("%s: %s came back as %+v, error %v", name, data, loaded.Mechanism, err)
		}
	}
}

func TestEveryNameGivesAMechanismForQueriesOfThatWidth(t *testing.T) {
	for _, name := range attention.Names() {
		mechanism, err := attention.New(name, 3)
		if err != nil {
			t.Fatal(err)
		}
		call := nn.Call{Feed: nn.Feed{"x": random(1, 2, 2, 4), "memory": random(2, 2, 3, 5), "lengths": ints(3, 1)}}
		requireFinite(t, run(t, newStore(), call, withGradients(wrap(3, mechanism))))
	}
}

func TestUnknownNamesSayWhatToDo(t *testing.T) {
	if _, err := attention.New("loung", 3); err == nil || !strings.Contains(err.Error(), "luong") {
		t.Errorf("got %v, want the list of names", err)
	}
	err := json.Unmarshal([]byte(`{"type": "window", "package": "example.com/window"}`), new(attention.Spec))
	if err == nil || !strings.Contains(err.Error(), `import _ "example.com/window"`) {
		t.Errorf("got %v, want the import", err)
	}
	if _, err := json.Marshal(attention.Spec{Mechanism: Fresh{}}); err == nil || !strings.Contains(err.Error(), "attention.Register") {
		t.Errorf("got %v, want a pointer to Register", err)
	}
}
