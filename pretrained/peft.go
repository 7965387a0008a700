package pretrained

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/transformer"
	"github.com/pkg/errors"
)

// These are the files of an adapter that PEFT saves.
const (
	peftConfigFile  = "adapter_config.json"
	peftWeightsFile = "adapter_model.safetensors"
)

// peftModules returns PyTorch's module, such as model.encoder.layers.3.fc1, for the scope of each linear layer.
func peftModules(file *modelfile.Model) (map[string]string, error) {
	b, _, err := blueprintOf(file)
	if err != nil {
		return nil, err
	}
	outside, modules := b.savedNames(file.Network.Architecture.(transformer.Model)), map[string]string{}
	for _, parameter := range file.Store.Paths() {
		if shape, _ := file.Store.Shape(parameter); path.Base(parameter) == "kernel" && len(shape) == 2 {
			name := append(outside[parameter], b.body+b.modules.tensorName(parameter))[0]
			modules[path.Dir(parameter)] = strings.TrimSuffix(name, ".weight")
		}
	}
	return modules, nil
}

// peftTensor names a factor of a module. PEFT has its transpose.
func peftTensor(module, factor string) string {
	return "base_model.model." + module + map[string]string{nn.LoRADown: ".lora_A.weight", nn.LoRAUp: ".lora_B.weight"}[factor]
}

// exportPEFT writes an adapter as PEFT would.
func exportPEFT(file *modelfile.Model, folder string, options ExportOptions) error {
	modules, err := peftModules(file)
	if err != nil {
		return err
	}
	if err := checkVacant(folder, options.Overwrite, peftWeightsFile, configFile); err != nil {
		return err
	}
	factors, tensors := file.Adapter.Store, map[string]tensorfile.Tensor{}
	var targets []string
	for _, parameter := range factors.Paths() {
		module, factor := modules[path.Dir(parameter)], path.Base(parameter)
		if module == "" || factor != nn.LoRADown && factor != nn.LoRAUp {
			return errors.Errorf("PEFT has no place for the weight %q", parameter)
		}
		value, _ := factors.Get(parameter) // it has values
		shape := value.Shape()
		tensors[peftTensor(module, factor)] = tensorfile.Tensor{Shape: []int{shape[1], shape[0]}, Data: withAxesReversed(nn.Data[float32](value), shape)}
		targets = append(targets, module)
	}
	// The base goes unnamed, because it may have been fine-tuned since it left the hub.
	entries := object{"peft_type": "LORA", "r": file.Description.Settings.LoRA, "lora_alpha": nn.LoRAAlpha, "target_modules": slices.Compact(targets)}
	if file.Description.Sound == nil { // this task's wrapper passes ids, which Whisper does not take
		entries["task_type"] = "SEQ_2_SEQ_LM"
	}
	data, _ := json.MarshalIndent(entries, "", "  ") // numbers and texts
	return errors.Wrap(writeFolder(folder, map[string][]byte{peftConfigFile: append(data, '\n')}, peftWeightsFile, tensors), folder)
}
