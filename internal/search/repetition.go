package search

// penalize applies [Options.RepetitionPenalty] to the ids that a row has been fed, and returns their own logits.
func (l logitRow[T]) penalize(b *beam, row int, logTotal float64) map[int]T {
	o := b.options
	if o.RepetitionPenalty == 0 || o.RepetitionPenalty == 1 || len(b.live) == 0 {
		return nil
	}
	zero := 0.0 // the logit that the penalty leaves as it is
	if o.Width > 1 && !o.samples() {
		zero = logTotal
	}
	own := map[int]T{}
	lower := func(id int) {
		if _, twice := own[id]; twice || id >= len(l.logits) { // a network need have no logit for its start
			return
		}
		own[id] = l.logits[id]
		if x := float64(own[id]) - zero; x < 0 {
			l.logits[id] = T(zero + float64(x*o.RepetitionPenalty))
		} else {
			l.logits[id] = T(zero + x/o.RepetitionPenalty)
		}
	}
	lower(o.Start)
	for _, id := range o.First {
		lower(id)
	}
	for at := b.live[min(row, len(b.live)-1)].last; at >= 0; at = b.tokens[at].previous {
		lower(b.tokens[at].id)
	}
	return own
}
