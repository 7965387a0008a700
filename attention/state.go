package attention

import "github.com/gorgoseq/gorgoseq/nn"

// The fields of a wrapper's state.
const (
	fieldCell       = "cell_state"
	fieldAttention  = "attention"
	fieldTime       = "time"
	fieldAlignments = "alignments"
	fieldMechanisms = "attention_state"
	fieldHistory    = "alignment_history"
)

// Alignments returns the latest alignments [rows, positions] of every mechanism in a state, which
// may be an [nn.Tree] or [nn.Values]. It finds wrappers at any depth, the outer before the inner,
// and returns nothing for a state without attention.
func Alignments[T any](state nn.Nest[T]) []T { return collect(state, fieldAlignments) }

// Histories is [Alignments] for the histories [steps, rows, positions] of the wrappers that keep them.
func Histories[T any](state nn.Nest[T]) []T { return collect(state, fieldHistory) }

func collect[T any](state nn.Nest[T], field string) []T {
	var found []T
	if state.Has(fieldCell) && state.Has(fieldMechanisms) && state.Has(field) {
		found = state.Field(field).Leaves()
	}
	for i := range state.Len() {
		found = append(found, collect(state.At(i), field)...)
	}
	return found
}
