package train

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
)

// settings is all that decides the course of a run, as text by name.
// The names and the texts are part of the checkpoint's format.
type settings struct {
	Fingerprints map[string]string // the caller's
	Own          map[string]string
}

func (r *run) describe() (settings, error) {
	o, schedule := r.options, r.options.Schedule
	o.Options = r.trainer.options
	optimizer, err := DescribeOptimizer(o.Optimizer)
	if err != nil {
		return settings{}, err
	}
	own := map[string]any{
		"seed":               r.store.Seed(),
		"dtype":              r.store.Dtype(),
		"optimizer":          optimizer,
		"rate":               o.Rate,
		"warm-up":            schedule.Warmup,
		"decay":              schedule.Decay,
		"decay updates":      schedule.Updates,
		"decay factor":       schedule.Factor,
		"clip norm":          o.ClipNorm,
		"batch size":         o.BatchSize,
		"accumulate":         o.Accumulate,
		"average":            o.Average,
		"dev scoring":        o.Dev != nil,
		"metric":             o.Metric,
		"maximize":           o.Maximize,
		"plateau factor":     o.Plateau.Factor,
		"plateau patience":   o.Plateau.Patience,
		"plateau gain":       o.Plateau.MinGain,
		"stop after":         o.StopAfter,
		"number of examples": len(r.buckets.lengths),
		"examples' lengths":  fmt.Sprintf("%016x", r.buckets.fingerprint()),
	}
	for i, path := range r.paths {
		own["parameter "+path] = r.shapes[i]
	}
	// What follows is left out where it is unused, so that a checkpoint from before it still agrees.
	if o.BatchTokens > 0 {
		own["batch tokens"] = o.BatchTokens
	}
	if o.CoolDown > 0 {
		own["cool-down"] = o.CoolDown
	}
	if o.Margin > 0 {
		own["margin"] = o.Margin
	}
	if len(o.Rates) > 0 {
		own[ratesName] = escape(fmt.Sprint(o.Rates))
	}
	if len(o.WeightDecays) > 0 {
		own[decaysName] = escape(fmt.Sprint(o.WeightDecays))
	}
	if o.InOrder {
		own["in order"] = true
	}
	if r.carrier.inUse() {
		own["state"] = r.carrier.layout
	}
	if base := r.store.BaseChecksum(); base != "" {
		own["the base's checksum"] = base
	}
	for _, path := range r.trainer.frozen { // a checkpoint does not hold these
		weights, err := r.store.Get(path)
		if err != nil {
			return settings{}, err
		}
		own["parameter "+path] = "frozen with the checksum " + checksum(values{weights})
	}
	s := settings{Fingerprints: map[string]string{}, Own: map[string]string{}}
	for name, value := range own {
		s.Own[name] = fmt.Sprint(value)
	}
	for name, value := range o.Fingerprints {
		s.Fingerprints[escape(name)] = escape(value)
	}
	return s, nil
}

// escape makes any bytes into one line of UTF-8, which survives JSON.
func escape(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}

// unescaped returns the fingerprints as the caller gave them.
func (s settings) unescaped() (map[string]string, error) {
	fingerprints := map[string]string{}
	for name, value := range s.Fingerprints {
		name, nameErr := strconv.Unquote(`"` + name + `"`)
		value, valueErr := strconv.Unquote(`"` + value + `"`)
		if err := cmp.Or(nameErr, valueErr); err != nil {
			return nil, errors.WithStack(err)
		}
		fingerprints[name] = value
	}
	return fingerprints, nil
}

// differences lists what differs between two sets of settings, which are said to be here and there.
// The caller's names are the ones that a user knows, so if any of those differ they are all that is said.
func (s settings) differences(other settings, here, there string) string {
	const most = 4
	found := compare(s.Fingerprints, other.Fingerprints, here, there)
	if len(found) == 0 {
		found = compare(s.Own, other.Own, here, there)
	}
	if len(found) > most {
		found = append(found[:most], fmt.Sprintf("and %d more", len(found)-most))
	}
	return strings.Join(found, "; ")
}

func compare(ours, theirs map[string]string, here, there string) []string {
	const unset = "not set"
	names := slices.AppendSeq(slices.Collect(maps.Keys(ours)), maps.Keys(theirs))
	slices.Sort(names)
	var found []string
	for _, name := range slices.Compact(names) {
		if ours[name] != theirs[name] {
			found = append(found, fmt.Sprintf("%s is %s %s but %s %s", name, cmp.Or(ours[name], unset), here, cmp.Or(theirs[name], unset), there))
		}
	}
	return found
}

// agree refuses a group whose processes would not all make the same updates.
func (r *run) agree() error {
	if r.group.Size() == 1 {
		return nil
	}
	own := settings{r.settings.Fingerprints, maps.Clone(r.settings.Own)}
	own.Own["epochs"] = strconv.Itoa(r.options.Epochs)
	own.Own["resume"] = strconv.FormatBool(r.options.Checkpoint.Resume)
	own.Own["version"] = version()
	own.Own["kernel set"] = kernel.For[float32]().Name
	err := r.changeWeights(func(weights values) { own.Own["weights' checksum"] = checksum(weights) })
	all, err := exchange(r.group, own, err)
	if err != nil {
		return err
	}
	for rank, other := range all {
		if found := all[0].differences(other, "on rank 0", fmt.Sprint("on rank ", rank)); found != "" {
			return errors.Errorf("the ranks differ: %s", found)
		}
	}
	return nil
}

// version identifies the program and the release of this module in it.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "unknown"
	}
	text := info.Main.Version
	for _, module := range info.Deps {
		if module.Path == "github.com/gorgoseq/gorgoseq" {
			text += " with gorgoseq " + module.Version
		}
	}
	return text + " (" + info.GoVersion + ")"
}

func checksum(v values) string {
	var key uint64
	for _, t := range v {
		for _, x := range nn.Float64s(t) {
			key = op.Mix(key, math.Float64bits(x))
		}
	}
	return fmt.Sprintf("%016x", key)
}
