package translate

import (
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pkg/errors"
)

// setting is one field of a [Settings], with the tags that describe it:
//
//	zero     the value that zero stands for
//	range    "LOW,HIGH", or "share" for [0, 1). Without it, a number is finite and not negative
//	choices  the names that it may be
//	list     the names that it may list, with commas between them
//	fixed    fine-tuning cannot change it
//
// A setting that was added after a release is "omitempty", because stored checkpoints lack it.
type setting struct {
	name  string
	tag   reflect.StructTag
	value reflect.Value
}

// all yields the settings that have names. Their values can be set.
func (s *Settings) all() iter.Seq[setting] {
	return func(yield func(setting) bool) {
		for field, value := range reflect.ValueOf(s).Elem().Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name != "-" && !yield(setting{name, field.Tag, value}) {
				return
			}
		}
	}
}

// usual returns the value that zero stands for.
func (s setting) usual() reflect.Value {
	usual := reflect.New(s.value.Type())
	if text, ok := s.tag.Lookup("zero"); ok {
		_, _ = fmt.Sscan(text, usual.Interface()) // a test reads every tag
	}
	return usual.Elem()
}

func (s setting) isFixed() bool {
	_, fixed := s.tag.Lookup("fixed")
	return fixed
}

func (s setting) check() error {
	limits := s.tag.Get("range")
	switch {
	case limits == "share":
		if share := s.value.Float(); !(share >= 0 && share < 1) {
			return errors.Errorf("%s must be at least 0 and below 1, not %v", s.name, share)
		}
	case s.value.CanInt():
		low, high := bounds(limits, math.MaxInt32)
		return within(s.name, int(s.value.Int()), int(low), int(high))
	case s.value.CanFloat():
		low, high := bounds(limits, math.MaxFloat32)
		return within(s.name, s.value.Float(), low, high)
	case s.tag.Get("choices") != "":
		return oneOf(s.name, s.value.String(), strings.Split(s.tag.Get("choices"), ",")...)
	case s.tag.Get("list") != "" && !s.value.IsZero():
		for item := range strings.SplitSeq(s.value.String(), ",") {
			if err := oneOf(s.name, strings.TrimSpace(item), strings.Split(s.tag.Get("list"), ",")...); err != nil {
				return err
			}
		}
	}
	return nil
}

// bounds reads a range tag. With none, the range is from 0 to most.
func bounds(limits string, most float64) (low, high float64) {
	from, to, ok := strings.Cut(limits, ",")
	if !ok {
		return 0, most
	}
	low, _ = strconv.ParseFloat(from, 64)
	high, _ = strconv.ParseFloat(to, 64)
	return low, high
}

// withDefaults replaces each zero by what it stands for.
func (s Settings) withDefaults() Settings {
	if s.Architecture == transformerName && s.Cell == "" {
		s.Cell = selfAttention
	}
	for setting := range s.all() {
		if setting.value.IsZero() {
			setting.value.Set(setting.usual())
		}
	}
	return s
}

// stored returns the settings as files keep them: a later addition is left out while it has its default.
func (s Settings) stored() Settings {
	for setting := range s.all() {
		if strings.HasSuffix(setting.tag.Get("json"), ",omitempty") && setting.value.Equal(setting.usual()) {
			setting.value.SetZero()
		}
	}
	return s
}

// byName returns each stored setting's value as JSON. Checkpoints are matched by it.
func (s Settings) byName() map[string]string {
	var fields map[string]json.RawMessage
	data, _ := json.Marshal(s.stored()) // checked settings hold nothing that JSON cannot
	_ = json.Unmarshal(data, &fields)
	values := map[string]string{}
	for name, value := range fields {
		values[name] = string(value)
	}
	return values
}

// within refuses a setting that is out of range, or NaN.
func within[T int | float64](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return errors.Errorf("%s must be from %v to %v, not %v", name, low, high, value)
}

func oneOf(name, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return errors.Errorf("%s must be one of %s, not %q", name, strings.Join(choices, ", "), value)
}
