package transformer

import (
	"strconv"

	"github.com/gorgoseq/gorgoseq/internal/engine/op"
	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/gorgoseq/gorgoseq/rnn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Decoder returns one step of the decoder, which attends to encoded [batch, positions, Width] within its
// lengths [batch]. Run the cell in the scope s. It takes the embedding of a token, which it scales and adds
// the position to. A sentence may have several neighbouring rows, as in a beam.
//
// Its state has the fields "position", "alignments" [rows, positions], and "layers", which lists each
// layer's cache or the state of its cell. Unless there are AlignmentHeads, the alignments are the softmax of the last layer's
// mean score over its heads.
func (m Model) Decoder(s *nn.Scope, encoded, lengths *gorgonia.Node) rnn.Cell {
	m = m.resolved()
	p := newPacking(s, nn.Dim(encoded, 0), nn.Dim(encoded, 1), lengths, nil)
	return decoder{m, m.memory(s, p.pack(encoded), p)}
}

// memory is what the decoder reads of a packed source: its "lengths", and the padded "keys" and "values" of all "layers".
func (m Model) memory(s *nn.Scope, encoded *gorgonia.Node, p packing) nn.Tree {
	layers := make([]nn.Tree, m.DecoderLayers)
	for i := range layers {
		keys, values := m.keysAndValues(s.In(strconv.Itoa(i)).In("attention"), encoded)
		layers[i] = nn.Named(map[string]*gorgonia.Node{"keys": p.pad(keys), "values": p.pad(values)})
	}
	return nn.Fields(map[string]nn.Tree{"lengths": nn.Leaf(p.lengths), "layers": nn.List(layers...)})
}

// NarrowMemory halves what a step reads of the source: each layer has only its "narrow" keys and values.
func (network) NarrowMemory(memory nn.Tree) nn.Tree {
	layers := make([]nn.Tree, memory.Field("layers").Len())
	for i := range layers {
		layer := memory.Field("layers").At(i)
		layers[i] = nn.Named(map[string]*gorgonia.Node{"narrow": op.Apply(op.Narrow{}, layer.Get("keys"), layer.Get("values"))})
	}
	return memory.With("layers", nn.List(layers...))
}

func keysOf(layer nn.Tree) *gorgonia.Node {
	if layer.Has("narrow") {
		return layer.Get("narrow")
	}
	return layer.Get("keys")
}

func valuesOf(layer nn.Tree) *gorgonia.Node {
	if layer.Has("narrow") {
		return op.Apply(op.NarrowValues{}, layer.Get("narrow"))
	}
	return layer.Get("values")
}

type decoder struct {
	Model
	memory nn.Tree
}

func (d decoder) ZeroState(s *nn.Scope, batch int) nn.Tree {
	layers := make([]nn.Tree, d.DecoderLayers)
	for i := range layers {
		if layers[i] = nn.NewCache(s, batch, d.Heads*d.HeadWidth); d.Cell.Cell != nil {
			layers[i] = d.Cell.Cell.ZeroState(s.In(strconv.Itoa(i)).In("self_attention").In("cell"), batch)
		}
	}
	positions := nn.Dim(keysOf(d.memory.Field("layers").At(0)), 1)
	return decoderState(s.Fill(tensor.Int, 0, batch), s.Zeros(batch, positions), layers)
}

func decoderState(position, alignments *gorgonia.Node, layers []nn.Tree) nn.Tree {
	return nn.Named(map[string]*gorgonia.Node{"position": position, "alignments": alignments}).With("layers", nn.List(layers...))
}

func (d decoder) Step(s *nn.Scope, x *gorgonia.Node, state nn.Tree) (*gorgonia.Node, nn.Tree) {
	position, last, next := state.Get("position"), state.Field("layers"), make([]nn.Tree, d.DecoderLayers)
	var self attending
	if cell := d.Cell.Cell; cell != nil {
		self = func(i int) sublayer {
			return func(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node {
				x, next[i] = cell.Step(s.In("cell"), x, last.At(i))
				return d.toWidth(s, x)
			}
		}
	} else {
		attention := d.selfAttention(s, true)
		self = func(i int) sublayer {
			return func(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node {
				key, value := d.keysAndValues(s, x)
				return d.multiHead(s, x, func(query *gorgonia.Node) (found *gorgonia.Node) {
					found, next[i] = attention(s).Step(s, query, key, value, last.At(i))
					return found
				})
			}
		}
	}
	same := func(x *gorgonia.Node) *gorgonia.Node { return x }
	y, alignments := d.decode(s, x, places{of: position}, self, same, same)
	return y, decoderState(nn.Shift(position, 1), alignments, next)
}

// teach is Step for all the packed tokens of a batch at once.
func (d decoder) teach(s *nn.Scope, x *gorgonia.Node, p packing) (y, alignments *gorgonia.Node) {
	var self sublayer
	if cell := d.Cell.Cell; cell != nil {
		self = func(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node {
			y, _ := rnn.Run(s.Unpacked().In("cell"), cell, p.pad(x), rnn.RunOptions{}) // padding comes last, so it does no harm
			return d.toWidth(s, p.pack(y))
		}
	} else {
		self = d.withinSentences(d.selfAttention(s, true), p)
	}
	return d.decode(p.scope(s), x, p.places(s), func(int) sublayer { return self }, p.pad, p.pack)
}

// decode runs the layers. pad gives tokens the form in which [nn.Attention] takes queries, and pack undoes it.
func (d decoder) decode(s *nn.Scope, x *gorgonia.Node, positions places, self attending, pad, pack func(*gorgonia.Node) *gorgonia.Node) (y, alignments *gorgonia.Node) {
	lengths := d.memory.Get("lengths")
	var aligned []*gorgonia.Node
	source := func(i int) sublayer {
		layer := d.memory.Field("layers").At(i)
		return func(s *nn.Scope, x *gorgonia.Node) *gorgonia.Node {
			return d.multiHead(s, x, func(query *gorgonia.Node) *gorgonia.Node {
				query = pad(query)
				aligned = append(aligned, d.alignmentsOf(i, query)...)
				return pack(d.attention(nil, false).Apply(s.Unpacked(), query, keysOf(layer), valuesOf(layer), lengths))
			})
		}
	}
	y = d.stack(s, d.DecoderLayers, x, positions, self, source)
	return y, pack(meanOf(aligned))
}
