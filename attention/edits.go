package attention

import (
	"github.com/gorgoseq/gorgoseq/nn"
	"gorgonia.org/gorgonia"
)

// Edits are the ways in which a reader, who moves through a source from left to right, can write the
// next token. Each field is [..., positions], and is the chance of doing that at that position.
//
// This is hard monotonic attention, summed exactly over all alignments (Wu and Cotterell, 2019), with
// the actions of an edit transducer (Makarov and Clematide, 2018). The reader's place is hidden, as in a
// hidden Markov model: [NextEdits] and [Edits.After] are the two halves of its forward algorithm.
type Edits struct {
	// Copy writes the source's token and moves on, Substitute writes any token and moves on, and
	// Insert writes any token and stays.
	Copy, Substitute, Insert *gorgonia.Node
}

// NextEdits returns the chances of the next edit. place [..., positions] has the chance that the
// reader is at each position. From there it skips positions, which deletes their tokens, until it stops,
// as in [MonotonicAlignments]. given has the chance of each edit once it has stopped at a position.
func NextEdits(place, stop *gorgonia.Node, given Edits) Edits {
	at := MonotonicAlignments(stop, place, ModeParallel)
	return Edits{Copy: nn.Mul(at, given.Copy), Substitute: nn.Mul(at, given.Substitute), Insert: nn.Mul(at, given.Insert)}
}

// leastChance keeps the gradient finite where no edit could have written a token.
const leastChance = 1e-15

// After returns the reader's place once it is known which token was written, and the chance
// [..., 1] that this token was copied. isSource [..., positions] is 1 where the source has the token, and
// chosen is the chance that a substitution or an insertion at a position writes it.
func (e Edits) After(isSource, chosen *gorgonia.Node) (place, copied *gorgonia.Node) {
	total := func(x *gorgonia.Node) *gorgonia.Node { return nn.ExpandDims(nn.Sum(x, -1), -1) }
	copies := nn.Mul(e.Copy, isSource)
	moves, stays := nn.Add(copies, nn.Mul(e.Substitute, chosen)), nn.Mul(e.Insert, chosen)
	all := nn.Shift(total(nn.Add(moves, stays)), leastChance)
	return nn.Div(nn.Add(delayed(moves, 1), stays), all), nn.Div(total(copies), all)
}
