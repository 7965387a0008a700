package pretrained

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/text/tokenizers"
	"github.com/gorgoseq/gorgoseq/transformer"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// ExportOptions say how a model is exported.
type ExportOptions struct {
	// Overwrite allows a folder that is not empty. Its files of the same names are replaced, and the others stay.
	// Without it, the error matches [fs.ErrExist]. Even so, a model file of gorgoseq's is never replaced, and an
	// adapter and a whole model never share a folder.
	Overwrite bool
}

// object is one of JSON's.
type object = map[string]any

// Export undoes [Load]: it writes a folder that Transformers and CTranslate2's converter load, with the weights, the
// config, the tokenisers and the generation settings. The model must be in float32, and imported or fine-tuned from
// one that was. If a file cannot be written, the folder stays as it was.
//
// An adapter is written as PEFT would. For a whole model, export [translate.Model.Merged].
func Export(model *translate.Model, folder string, options ExportOptions) error {
	file, err := translate.Disassemble(model)
	if err != nil {
		return err
	}
	if file.Adapter != nil {
		return exportPEFT(file, folder, options)
	}
	b, config, err := blueprintOf(file)
	if err != nil {
		return err
	}
	if file.Store.Quantized() {
		return errors.New("the model is int8, and has lost digits that an export needs: export the float32 model that it came from")
	}
	if err := checkVacant(folder, options.Overwrite, weightFiles[0].name, peftConfigFile); err != nil {
		return err
	}
	files, err := b.smallFiles(file, config)
	if err != nil {
		return err
	}
	weights, err := b.tensors(file)
	if err != nil {
		return err
	}
	return errors.Wrap(writeFolder(folder, files, weightFiles[0].name, weights), folder)
}

// blueprintOf finds the family that has a model's network, and the config for it. A config is known to be right
// because importing it gives that network again.
func blueprintOf(file *modelfile.Model) (blueprint, object, error) {
	m, isTransformer := file.Network.Architecture.(transformer.Model)
	switch s := file.Description.Settings; {
	case !isTransformer:
		var network struct{ Type string }
		_ = json.Unmarshal(file.Description.Network, &network) // the model was made from it
		return blueprint{}, nil, errors.Errorf("Transformers has no network like this model's, which is %q", network.Type)
	case m.Cell.Cell != nil:
		return blueprint{}, nil, errors.New("Transformers has no network like this model's, which is a Transformer with a recurrent decoder")
	case file.Origin.Name == "" || s.Copy || s.Ensemble > 1:
		return blueprint{}, nil, errors.New("Transformers has no network like this model's, which is a Transformer that was trained here from the start")
	}
	for _, name := range slices.Sorted(maps.Keys(families)) {
		f := families[name]
		if f.write == nil {
			continue
		}
		entries := f.write(m, file)
		entries["model_type"], entries["architectures"], entries["is_encoder_decoder"], entries["dtype"] = name, []string{f.class}, true, "float32"
		maps.Copy(entries, specialIDs(file))
		data, _ := json.Marshal(entries) // numbers and texts
		if b, err := f.read(data); err == nil && b.allows(m) {
			return b, entries, nil
		}
	}
	return blueprint{}, nil, errors.Errorf("no family of Transformers has this model's network, which is %s", file.Description.Network)
}

// allows reports whether some weights and generation settings make this network of the blueprint.
func (b blueprint) allows(m transformer.Model) bool {
	own := b.model
	own.TieSource, own.OutputBias, own.AlignmentHeads = own.TieSource && m.TieSource, own.OutputBias && m.OutputBias, m.AlignmentHeads
	return own == m
}

// specialIDs are in both the config and the generation settings.
func specialIDs(file *modelfile.Model) object {
	ids := object{"decoder_start_token_id": file.Origin.Start, "eos_token_id": file.Origin.End, "pad_token_id": file.Origin.End, "bos_token_id": nil}
	for key, token := range map[string]string{"pad_token_id": "<pad>", "bos_token_id": "<s>"} {
		if id, known := file.Target.ID(token); known {
			ids[key] = id
		}
	}
	return ids
}

// smallFiles returns all but the weights.
func (b blueprint) smallFiles(file *modelfile.Model, config object) (map[string][]byte, error) {
	objects, tokenizer := map[string]object{configFile: config, generationFile: writeGeneration(file)}, object{}
	if b.model.PositionLimit > 0 {
		tokenizer["model_max_length"] = b.model.PositionLimit
	}
	writeLanguages(file, config, objects[generationFile], tokenizer)
	if b.sound != nil {
		writeWhisper(file, objects)
	}
	source, target := file.Tokenizers()
	if source.Family() == "m2m100" { // the ids after its languages, which CTranslate2 must name
		tokenizer["num_madeup_words"] = max(file.Target.Len()-source.Len(), 0)
	}
	files, err := tokenizers.Files(source, target, tokenizer)
	if err != nil {
		return nil, err
	}
	for name, content := range objects {
		data, failure := json.MarshalIndent(content, "", "  ")
		files[name], err = append(data, '\n'), cmp.Or(err, errors.Wrap(failure, name))
	}
	return files, err
}
