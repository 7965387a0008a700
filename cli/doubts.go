package cli

import (
	"fmt"
	"slices"

	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// doubtFlags let a run go ahead on pairs that look like a mistake.
type doubtFlags struct {
	Accept []string `group:"Data" enum:"dev-overlap,whole-targets,no-features,unknown-tokens" placeholder:"DOUBT" help:"Train although the pairs look like a mistake: dev-overlap, whole-targets, no-features or unknown-tokens."`
}

// checkDoubts refuses pairs that would give a misleading result, and returns notes on the other doubts.
func (r *runFlags) checkDoubts(doubts []translate.Doubt, pairs, dev namedCorpus) (notes []string, err error) {
	for _, doubt := range doubts {
		corpus := pairs
		if doubt.Kind == translate.DevOverlap {
			corpus = dev
		}
		file, line := corpus.locate(doubt.Line)
		message := fmt.Sprintf("%s: line %d: %s", corpus.files[file].name, line, doubt.Reason)
		isAccepted := slices.Contains(r.Doubts.Accept, doubt.Kind) || doubt.Kind == translate.NoFeatures && r.Data.Format.Columns != ""
		if doubt.IsGrave && !isAccepted {
			return nil, errors.Errorf("%s; --accept %s trains all the same", message, doubt.Kind)
		}
		notes = append(notes, message)
	}
	return notes, nil
}
