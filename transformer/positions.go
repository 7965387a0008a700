package transformer

import (
	"math"

	"github.com/gorgoseq/gorgoseq/nn"
	"github.com/pkg/errors"
	"gorgonia.org/gorgonia"
)

// Positions is a way of telling a model where its tokens are.
type Positions string

const (
	// Sinusoidal adds sin(position / 10000^(2i/Width)) to element i of an embedding's first half,
	// and the cosines to its second.
	Sinusoidal Positions = "sinusoidal"
	// FairseqSinusoidal is [Sinusoidal] as M2M100 has it: positions count from 2, and the exponent is i/(Width/2 - 1).
	FairseqSinusoidal Positions = "fairseq-sinusoidal"
	// Learned adds a trained vector for each position.
	Learned Positions = "learned"
	// Relative adds to the scores of self-attention a trained number for each head and each bucket of
	// distances, which all of a stack's layers share (Raffel et al., 2020) unless there is a BiasPerLayer.
	Relative Positions = "relative"
)

func (m Model) checkPositions() error {
	switch m.Positions {
	case Sinusoidal, FairseqSinusoidal:
		if m.Width%2 != 0 || m.Width == 2 && m.Positions == FairseqSinusoidal {
			return errors.Errorf("sinusoidal positions need an even width, and those of fairseq at least 4, not %d", m.Width)
		}
	case Learned:
		if m.PositionLimit == 0 {
			return errors.New("learned positions need a PositionLimit")
		}
	case Relative:
		if m.Buckets < 4 || m.MaxDistance <= m.Buckets/2 {
			return errors.Errorf("relative positions need at least 4 buckets and a distance above half as many, not %d and %d", m.Buckets, m.MaxDistance)
		}
	default:
		return errors.Errorf("positions must be sinusoidal, fairseq-sinusoidal, learned or relative, not %q", m.Positions)
	}
	return nil
}

// places are the positions of some tokens in their sentences.
type places struct {
	of    *gorgonia.Node // ints [tokens]
	below int            // a bound on them, or 0 if the graph has none
}

func (m Model) addPositions(s *nn.Scope, x *gorgonia.Node, p places) *gorgonia.Node {
	switch {
	case m.Positions == Relative:
		return x
	case m.Positions == Learned:
		return nn.Add(x, nn.Gather(s.Param("positions", nn.InitNormal(0.5), m.PositionLimit, m.Width), p.of))
	case p.below > 0: // many tokens share a position
		return nn.Add(x, nn.Gather(m.sinusoids(s, s.Range(p.below)), p.of))
	}
	return nn.Add(x, m.sinusoids(s, p.of))
}

func (m Model) sinusoids(s *nn.Scope, positions *gorgonia.Node) *gorgonia.Node {
	rates := make([]float64, m.Width/2)
	steps := len(rates)
	if m.Positions == FairseqSinusoidal {
		steps, positions = steps-1, nn.Shift(positions, 2)
	}
	for i := range rates {
		rates[i] = math.Pow(10000, -float64(i)/float64(steps))
	}
	rate := nn.NewTensor(rates, len(rates))
	angles := nn.Mul(nn.ExpandDims(nn.Cast(positions, s.Dtype()), 1), nn.Cast(s.Constant(rate), s.Dtype()))
	return nn.Concat(-1, nn.Sin(angles), nn.Cos(angles))
}

// layerAttention returns a layer's self-attention, given the scope of that block.
type layerAttention func(s *nn.Scope) nn.Attention

// selfAttention is that of a stack's layers.
func (m Model) selfAttention(s *nn.Scope, causal bool) layerAttention {
	if m.BiasPerLayer {
		return func(s *nn.Scope) nn.Attention { return m.biasedAttention(s, causal) }
	}
	shared := m.biasedAttention(s, causal)
	return func(*nn.Scope) nn.Attention { return shared }
}

func (m Model) biasedAttention(s *nn.Scope, causal bool) nn.Attention {
	if m.Positions != Relative {
		return m.attention(nil, causal)
	}
	buckets := make([]int, 2*m.MaxDistance+1)
	for i := range buckets {
		buckets[i] = m.bucket(i-m.MaxDistance, causal)
	}
	table := s.Param("relative_bias", nn.InitNormal(0.5), m.Buckets, m.Heads)
	return m.attention(nn.Transpose(nn.Gather(table, s.Constant(nn.NewTensor(buckets, len(buckets)))), 1, 0), causal)
}

// bucket is that of a key which lies so far after its query. Unless attention is causal, each direction has half
// of the buckets. Half of a direction's are for one distance each, and the others grow in a fixed ratio.
func (m Model) bucket(after int, causal bool) int {
	first, count, distance := 0, m.Buckets, max(-after, 0)
	if !causal {
		if count /= 2; after > 0 {
			first, distance = count, after
		}
	}
	exact := count / 2
	if distance < exact {
		return first + distance
	}
	share := math.Log(float64(distance)/float64(exact)) / math.Log(float64(m.MaxDistance)/float64(exact))
	const rounding = 1e-9 // a distance on the edge of two buckets belongs to the later one
	return first + min(exact+int(share*float64(count-exact)+rounding), count-1)
}
