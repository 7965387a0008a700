package pretrained

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// modules maps the scopes of package transformer to a family's PyTorch modules. On both sides,
// STACK stands for encoder or decoder, and N for the number of a layer.
type modules map[string]string

// nest adds the parts of one scope.
func (m modules) nest(scope, module string, parts modules) {
	for ours, theirs := range parts {
		m[scope+"/"+ours] = module + "." + theirs
	}
}

// parameterNames are PyTorch's for the parameters of a projection or a norm.
var parameterNames = map[string]string{"kernel": "weight", "bias": "bias", "gamma": "weight", "beta": "bias"}

var layerNumber = regexp.MustCompile(`\d+`)

// tensorName turns encoder/3/feed_forward/inner/kernel into encoder.layers.3.fc1.weight, for example.
func (m modules) tensorName(parameter string) string {
	scope, name := path.Dir(parameter), parameterNames[path.Base(parameter)]
	if name == "" { // a table, such as encoder/positions, is a whole module
		scope, name = parameter, "weight"
	}
	if module, ok := m[scope]; ok && !strings.Contains(module, "STACK") {
		return module + "." + name
	}
	stack, rest, _ := strings.Cut(layerNumber.ReplaceAllString(scope, "N"), "/")
	module, ofOneStack := m[stack+"/"+rest]
	if !ofOneStack {
		module = m["STACK/"+rest]
	}
	return strings.NewReplacer("STACK", stack, ".N.", "."+layerNumber.FindString(scope)+".").Replace(module + "." + name)
}

// The tensors outside the stacks have the same names in every family.
const (
	sharedEmbedding   = "shared.weight"
	sourceEmbedding   = "encoder.embed_tokens.weight"
	targetEmbedding   = "decoder.embed_tokens.weight"
	usualOutputKernel = "lm_head.weight"
	outputBias        = "final_logits_bias"
)

// tie decides which embeddings the model shares, and returns the tensors of the parameters outside the
// stacks. A file may have a tied matrix under any or all of its names. If their values differ, they are
// not tied after all, as in Transformers 5, unless the output layer is known to be stale.
func (b *blueprint) tie(c *checkpoint) map[string]string {
	m := &b.model
	outputKernel := cmp.Or(b.outputKernel, usualOutputKernel)
	var tied []string // the target embedding's other names
	if m.TieSource {
		tied = append(tied, sharedEmbedding, sourceEmbedding)
	}
	if m.TieOutput {
		tied = append(tied, outputKernel)
	}
	source, target, output := sourceEmbedding, c.first(targetEmbedding, tied...), outputKernel
	if m.TieSource {
		source = c.first(source, sharedEmbedding, target)
		m.TieSource = c.same(source, target, b.targetVocabulary, m.Width)
	}
	if m.TieOutput {
		if output = c.first(output, target); b.staleOutput {
			output = target
		}
		m.TieOutput = c.same(output, target, b.targetVocabulary, m.Width)
	}
	m.OutputBias = m.OutputBias && c.has(outputBias)
	b.unused = slices.Concat(b.unused, tied)
	return map[string]string{"source_embedding": source, "target_embedding": target, "output/kernel": output, "output/bias": outputBias}
}
