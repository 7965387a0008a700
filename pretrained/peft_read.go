package pretrained

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/pretrained/internal/torch"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

type peftConfig struct {
	Rank       int      `json:"r"`
	Alpha      *float64 `json:"lora_alpha"`
	Stabilized bool     `json:"use_rslora"`
	Start      any      `json:"init_lora_weights"`
	Base       string   `json:"base_model_name_or_path"`
}

// plainLoRA has the values of PEFT's options with which an adapter computes what ours do.
var plainLoRA = map[string]any{
	"peft_type": "LORA", "bias": "none", "fan_in_fan_out": false, "lora_bias": false, "use_dora": false, "use_qalora": false,
	"rank_pattern": object{}, "alpha_pattern": object{}, "modules_to_save": []any{}, "target_parameters": []any{},
	"layer_replication": nil, "trainable_token_indices": nil, "alora_invocation_tokens": nil,
	"arrow_config": nil, "kasa_config": nil, "use_bdlora": nil,
}

// plainStarts are the values of init_lora_weights that are known to leave the base as it is.
var plainStarts = []any{nil, true, false, "gaussian", "eva", "orthogonal"}

func readPEFTConfig(folder fs.FS) (c peftConfig, err error) {
	file, err := readConfig(folder, peftConfigFile)
	if err != nil {
		return c, errors.WithMessage(err, "a base is only for an adapter that PEFT saved")
	}
	c = peftConfig{Rank: 8, Alpha: new(8.0)}
	err = cmp.Or(file.decode(&c), file.require(plainLoRA))
	if err == nil && c.Alpha == nil { // unlike the rank, no shape would show that a default is wrong
		err = errors.New("lora_alpha is null, and must be the number that the adapter was trained with")
	}
	if err == nil && !slices.Contains(plainStarts, c.Start) {
		err = errors.Errorf("the option init_lora_weights = %.60v is not supported", c.Start)
	}
	return c, errors.Wrap(cmp.Or(err, limits.Within("r", c.Rank, 1, math.MaxInt32)), peftConfigFile)
}

// scale is what turns PEFT's lora_B into our lora_up, whose alpha is fixed.
func (c peftConfig) scale() float32 {
	if c.Stabilized {
		return float32(*c.Alpha * math.Sqrt(float64(c.Rank)) / nn.LoRAAlpha)
	}
	return float32(*c.Alpha / nn.LoRAAlpha)
}

// checkBase compares names, since PEFT keeps no checksum. It can only if both are those of the hub, such as google-t5/t5-small.
func (c peftConfig) checkBase(origin string) error {
	origin, _, isFromHub := strings.Cut(origin, "@")
	namesHub := strings.Count(c.Base, "/") == 1 && !strings.ContainsAny(c.Base[:1], "./~")
	if isFromHub && namesHub && !strings.EqualFold(path.Base(c.Base), path.Base(origin)) {
		return errors.Wrapf(translate.ErrWrongBase, "the base is %s, and base_model_name_or_path in %s is %.100q", origin, peftConfigFile, c.Base)
	}
	return nil
}

// readPEFT is [Read] for an adapter.
func readPEFT(folder fs.FS, options Options) (*translate.Model, error) {
	if options.Int8 || len(options.Ignore) > 0 {
		return nil, errors.New("an adapter has its base's precision and generation settings: import the base with those options")
	}
	c, err := readPEFTConfig(folder)
	if err != nil {
		return nil, err
	}
	if options.Base == nil {
		if options.Base, err = translate.Load(options.BasePath); err != nil {
			return nil, err
		}
	}
	base, err := translate.Disassemble(options.Base)
	if err != nil {
		return nil, err
	}
	modules, err := peftModules(base)
	if err = cmp.Or(err, c.checkBase(base.Origin.Name)); err != nil {
		return nil, err
	}
	store, err := base.EmptyAdapter(c.Rank)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	if err := cmp.Or(c.readFactors(folder, modules, store), store.Write(&file)); err != nil {
		return nil, err
	}
	if prefix := options.SourcePrefix; prefix != nil && *prefix == "" { // the base's own stays
		options.SourcePrefix = nil
	}
	return translate.Read(&file, options.LoadOptions)
}

// readFactors adds all the folder's tensors to a store that has the base's.
func (c peftConfig) readFactors(folder fs.FS, modules map[string]string, store *nn.Store) error {
	weights := &checkpoint{tensors: map[string]tensor{}}
	defer weights.close()
	err := weights.add(folder, peftWeightsFile, tensorfile.Views)
	if errors.Is(err, fs.ErrNotExist) {
		if older := weights.add(folder, "adapter_model.bin", torch.Views); !errors.Is(older, fs.ErrNotExist) {
			err = older
		}
	}
	if err == nil && len(weights.tensors) == 0 {
		err = errors.New("the adapter has no weights")
	}
	if err != nil {
		return err
	}
	for _, layer := range slices.Sorted(maps.Keys(modules)) {
		down, up := peftTensor(modules[layer], nn.LoRADown), peftTensor(modules[layer], nn.LoRAUp)
		if !weights.has(down) || !weights.has(up) {
			continue
		}
		kernel, _ := store.Shape(layer + "/kernel")
		if err := cmp.Or(
			setFactor(store, layer+"/"+nn.LoRADown, weights.tensors[down], kernel[0], c.Rank, 1),
			setFactor(store, layer+"/"+nn.LoRAUp, weights.tensors[up], c.Rank, kernel[1], c.scale()),
		); err != nil {
			return err
		}
		delete(weights.tensors, down)
		delete(weights.tensors, up)
	}
	if len(weights.tensors) > 0 {
		return errors.Errorf("the adapter has %s: either the base is another model than its own, or it has more than both factors of linear layers",
			some(slices.Collect(maps.Keys(weights.tensors))))
	}
	return nil
}

func setFactor(store *nn.Store, parameter string, t tensor, rows, columns int, scale float32) error {
	if want := []int{columns, rows}; !slices.Equal(t.Shape, want) {
		return errors.Errorf("%s: weight %q has the shape %v, and the base and the rank need %v", t.file, t.name, t.Shape, want)
	}
	values := make([]float32, rows*columns)
	err := t.Transposed().Read(values)
	for i := range values {
		values[i] *= scale
	}
	if err == nil && !xslices.AreFinite(values) {
		err = errors.New("it is not finite")
	}
	return errors.Wrapf(cmp.Or(err, store.Set(parameter, nn.NewTensor(values, rows, columns))), "%s: weight %q", t.file, t.name)
}

// orNoBase explains a missing config.json, if the folder is an adapter's.
func orNoBase(folder fs.FS, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, absent := fs.Stat(folder, peftConfigFile); absent != nil {
		return err
	}
	return errors.WithStack(fmt.Errorf("%w: import the model that it adapts, and name that as its base", translate.ErrNoBase))
}
