package attention

import "github.com/gorgoseq/gorgoseq/internal/registry"

var registered = registry.New[Mechanism]("attention mechanism", "attention.Register")

func init() {
	Register("luong", func(units int) Luong { return Luong{Units: units} })
	Register("scaledluong", func(units int) Luong { return Luong{Units: units, Scale: true} })
	Register("bahdanau", func(units int) Bahdanau { return Bahdanau{Units: units} })
	Register("normalizedbahdanau", func(units int) Bahdanau { return Bahdanau{Units: units, Normalize: true} })
	Register("monotonicluong", func(units int) LuongMonotonic { return LuongMonotonic{Units: units, Scale: true} })
	Register("monotonicbahdanau", func(units int) BahdanauMonotonic { return BahdanauMonotonic{Units: units} })
}

// Register gives the type M a name, under which a [Spec] saves and loads it. Its options are its
// exported fields, as package json writes them; fields of type Mechanism are saved as specs.
//
// If sized is not nil, [New] offers the name. A type may have more names for New's sake, and is saved
// under the first. Call Register from an init function: it panics if the name is empty or taken.
func Register[M Mechanism](name string, sized func(units int) M) {
	registry.Register(registered, name, sized)
}

// New returns the mechanism of a name in [Names], for queries with a number of units.
func New(name string, units int) (Mechanism, error) { return registered.Make(name, units) }

// Names lists, in sorted order, the mechanisms that [New] can make.
func Names() []string { return registered.Names() }

// Spec holds a registered mechanism in settings that are saved as JSON, in the form of [rnn.Spec]:
//
//	{"type": "luong", "options": {"units": 256, "scale": true}}
type Spec struct{ Mechanism Mechanism }

// MarshalJSON fails if the mechanism is not registered.
func (s Spec) MarshalJSON() ([]byte, error) { return registered.Marshal(s.Mechanism) }

// UnmarshalJSON makes the mechanism that the data names.
func (s *Spec) UnmarshalJSON(data []byte) error {
	mechanism, err := registered.Unmarshal(data)
	if err == nil {
		s.Mechanism = mechanism
	}
	return err
}
