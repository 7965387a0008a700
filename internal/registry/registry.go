// Package registry saves the parts of a model, such as cells and attention mechanisms, as JSON of
// the form {"type", "package", "options"}, and makes them again.
package registry

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/pkg/errors"
)

// maxDepth limits how deeply parts nest, so that neither a cycle nor a file exhausts the stack.
const maxDepth = 64

// Registry names the types that implement the interface P. It is safe for concurrent use.
type Registry[P any] struct {
	noun, register string

	mutex sync.RWMutex
	types map[string]reflect.Type
	names map[reflect.Type]string
	sized map[string]func(units int) P
}

// New returns an empty registry. Its errors call a part noun, such as "cell", and name register,
// such as "rnn.Register", as the way to add one.
func New[P any](noun, register string) *Registry[P] {
	return &Registry[P]{
		noun: noun, register: register,
		types: map[string]reflect.Type{}, names: map[reflect.Type]string{}, sized: map[string]func(int) P{},
	}
}

// Register names the type C, which must implement P. If sized is not nil, [Registry.Make] offers
// the name too. A type with several names is saved under the first. Register is for init functions,
// and panics if the name is empty or taken.
func Register[P, C any](r *Registry[P], name string, sized func(units int) C) {
	concrete := reflect.TypeFor[C]()
	if concrete.Kind() == reflect.Interface || !concrete.Implements(reflect.TypeFor[P]()) {
		panic(errors.Errorf("%s(%q): %v is not a concrete %s type", r.register, name, concrete, r.noun))
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if name == "" || r.types[name] != nil {
		panic(errors.Errorf("%s: the name %q is empty or taken", r.register, name))
	}
	r.types[name] = concrete
	if r.names[concrete] == "" {
		r.names[concrete] = name
	}
	if sized != nil {
		r.sized[name] = func(units int) P { return any(sized(units)).(P) }
	}
}

// Names lists, in sorted order, the names that [Registry.Make] accepts.
func (r *Registry[P]) Names() []string {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	return slices.Sorted(maps.Keys(r.sized))
}

// Make returns the named part with a number of units and otherwise its usual settings.
func (r *Registry[P]) Make(name string, units int) (part P, err error) {
	r.mutex.RLock()
	sized := r.sized[name]
	r.mutex.RUnlock()
	if sized == nil {
		return part, errors.Errorf("unknown %s %q; use one of %s", r.noun, name, strings.Join(r.Names(), ", "))
	}
	if units < 1 {
		return part, errors.Errorf("the %s %q needs at least 1 unit, not %d", r.noun, name, units)
	}
	return sized(units), nil
}

// saved is a part in JSON. Package only serves the error for a name that is not registered.
type saved struct {
	Type    string          `json:"type"`
	Package string          `json:"package,omitempty"`
	Options json.RawMessage `json:"options,omitempty"`
}

// Marshal saves a part, whose options are its exported fields. A nil part is null.
func (r *Registry[P]) Marshal(part P) ([]byte, error) { return r.marshal(part, 0) }

// Unmarshal reads what [Registry.Marshal] wrote. An unknown option is an error.
func (r *Registry[P]) Unmarshal(data []byte) (P, error) { return r.unmarshal(data, 0) }

func (r *Registry[P]) marshal(part any, depth int) ([]byte, error) {
	value := reflect.ValueOf(part)
	if !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil() {
		return []byte("null"), nil
	}
	if depth > maxDepth {
		return nil, r.tooDeep()
	}
	name, value := r.nameOf(value.Type()), reflect.Indirect(value)
	if name == "" {
		return nil, errors.Errorf("the %s %T cannot be saved until it is given a name with %s", r.noun, part, r.register)
	}
	options, err := r.marshalOptions(value, depth)
	if err != nil {
		return nil, r.within(err, name, depth)
	}
	return json.Marshal(saved{Type: name, Package: value.Type().PkgPath(), Options: options})
}

func (r *Registry[P]) unmarshal(data []byte, depth int) (part P, err error) {
	if depth > maxDepth {
		return part, r.tooDeep()
	}
	var s *saved
	if err := decodeStrictly(data, &s); err != nil || s == nil {
		return part, errors.Wrapf(err, `a %s is written {"type": name, "options": {...}}`, r.noun)
	}
	r.mutex.RLock()
	concrete := r.types[s.Type]
	r.mutex.RUnlock()
	if concrete == nil {
		return part, r.unregistered(s)
	}
	value := reflect.New(concrete).Elem()
	if concrete.Kind() == reflect.Pointer {
		value.Set(reflect.New(concrete.Elem()))
	}
	if len(s.Options) > 0 {
		if err := r.unmarshalOptions(s.Options, reflect.Indirect(value), depth); err != nil {
			return part, r.within(err, s.Type, depth)
		}
	}
	return value.Interface().(P), nil
}

// Has reports whether a part's type is registered.
func (r *Registry[P]) Has(part P) bool {
	concrete := reflect.TypeOf(part)
	return concrete != nil && r.nameOf(concrete) != ""
}

// nameOf lets a pointer go by the name of what it points to.
func (r *Registry[P]) nameOf(concrete reflect.Type) string {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	if r.names[concrete] == "" && concrete.Kind() == reflect.Pointer {
		concrete = concrete.Elem()
	}
	return r.names[concrete]
}

func (r *Registry[P]) unregistered(s *saved) error {
	switch s.Package {
	case "":
		r.mutex.RLock()
		defer r.mutex.RUnlock()
		return errors.Errorf("unknown %s %q; import the package that calls %s for it, or use one of %s",
			r.noun, s.Type, r.register, strings.Join(slices.Sorted(maps.Keys(r.types)), ", "))
	case "main":
		return errors.Errorf("the %s %q is not registered; it belongs to the program that saved it, so move it, with its call of %s, to a package that this program can import",
			r.noun, s.Type, r.register)
	}
	return errors.Errorf("the %s %q is not registered; import _ %q, or call %s for it", r.noun, s.Type, s.Package, r.register)
}

func (r *Registry[P]) tooDeep() error {
	return errors.Errorf("%ss are nested more than %d deep", r.noun, maxDepth)
}

// within says which part an error is in. Only the outermost few are named, to keep the message short.
func (r *Registry[P]) within(err error, name string, depth int) error {
	if depth > 4 {
		return err
	}
	return errors.Wrapf(err, "%s %q", r.noun, name)
}

func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return errors.WithStack(decoder.Decode(into))
}
