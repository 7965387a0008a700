package seq2seq

import (
	"strconv"

	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Frames is a source that is not tokens, such as a sound's spectra. Values is [time, Width].
type Frames struct {
	Values []float32
	Width  int
}

// Len counts the frames.
func (f Frames) Len() int { return len(f.Values) / max(f.Width, 1) }

// FrameReader is an [Architecture] whose network reads a [FrameFeed] if its [Task] has a FrameWidth.
type FrameReader interface {
	Architecture
	// FrameStride is the number of frames that one position of its alignments stands for.
	FrameStride() int
}

const frameUnit = 10

// FrameFeed is [SourceFeed] for frames of one width. Its "source" is floats [batch, time, width], padded with 0
// to a multiple of ten frames, so that fewer shapes are traced.
func FrameFeed(sources []Frames) nn.Feed {
	lengths, time, width := make([]int, len(sources)), 1, 1
	for row, source := range sources {
		lengths[row], time, width = source.Len(), max(time, source.Len()), max(width, source.Width)
	}
	time = (time + frameUnit - 1) / frameUnit * frameUnit
	values := make([]float32, len(sources)*time*width)
	for row, source := range sources {
		copy(values[row*time*width:][:time*width], source.Values)
	}
	return nn.Feed{feedSource: nn.NewTensor(values, len(sources), time, width), feedSourceLengths: nn.NewTensor(lengths, len(sources))}
}

// EmbedFrames is to a [FrameFeed] what an embedding is to ids. For each stride it applies a convolution over three
// steps, a bias and GELU. It returns [batch, positions, filters], and the rows' lengths in those positions.
// The parameters are N/kernel and N/bias, where N counts from 0.
func EmbedFrames(s *nn.Scope, width, filters int, strides ...int) (x, lengths *gorgonia.Node) {
	x, lengths = s.Input(feedSource), s.Input(feedSourceLengths)
	if x.Dims() != 3 || x.Dtype() == tensor.Int || nn.Dim(x, 2) != width {
		nn.Failf("the network reads frames of width %d, and was fed a source of shape %v", width, []int(x.Shape()))
	}
	x = nn.Cast(x, s.Dtype())
	for i, stride := range strides {
		layer, c := s.In(strconv.Itoa(i)), nn.Convolution{Filters: filters, Window: nn.Window{Width: 3, Stride: stride}}
		x = nn.GELU(nn.Add(c.Apply(layer, x, lengths), layer.Param("bias", nn.InitConstant(0), filters)))
		lengths = c.Lengths(lengths)
	}
	return x, lengths
}
