package translate

import (
	"cmp"
	"strings"

	"github.com/gorgoseq/gorgoseq/internal/search"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/steer"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/tokenize"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/pkg/errors"
)

// ErrNoOutput is wrapped by the [Result.Err] of an input whose constraints could not be met.
var ErrNoOutput = steer.ErrNoOutput

// Constraint is a rule of one's own for outputs. It is a [seq2seq.Constraint], and has the same
// contract, but reads tokens as [Hypothesis.Tokens] has them.
type Constraint interface {
	// Next reports whether a token may come next, and returns the state after it, leaving this one
	// as it is. A nil state allows everything from there on.
	Next(token string) (next Constraint, ok bool)
	// CanEnd reports whether the output may stop here.
	CanEnd() bool
}

// own is a user's constraint as the search reads it.
type own struct {
	Constraint
	speller *tokenize.Speller
}

func onIDs(c Constraint, s *tokenize.Speller) seq2seq.Constraint {
	if c == nil {
		return nil
	}
	return own{c, s}
}

func (o own) Next(id int) (seq2seq.Constraint, bool) {
	next, ok := o.Constraint.Next(o.speller.TokenOf(id))
	return onIDs(next, o.speller), ok
}

// steering turns the options of one call into a constraint for each input.
type steering struct {
	Options
	file    *modelfile.Model
	bans    *steer.Bans    // nil if there are none
	allowed *steer.Allowed // nil if there is no list
}

func (m *Model) steering(o Options) steering {
	s := steering{Options: o, file: m.file, bans: steer.NewBans(m.file.Target, o.Ban)}
	if o.Allow != nil {
		s.allowed = o.Allow.list.Compiled(m.writer(), steer.Rules{Ban: o.Ban, MinLength: orZero(o.MinLength), MaxLength: o.MaxLength, NoRepeat: orZero(o.NoRepeat)}, s.shared(&tokenize.Speller{Side: m.file.Target}))
	}
	return s
}

// shared is the constraint of the call's [rules]. Without a list, the search's limit keeps MaxLength.
func (s steering) shared(speller *tokenize.Speller) seq2seq.Constraint {
	c := seq2seq.AllOf(seq2seq.MinLength(orZero(s.MinLength)), seq2seq.NoRepeat(orZero(s.NoRepeat)), s.bans.Constraint(speller))
	if s.Allow != nil && s.MaxLength > 0 {
		return seq2seq.AllOf(c, steer.TokensLeft(s.MaxLength))
	}
	return c
}

// steer gives a request its constraint, and the room that the constraint needs beyond the usual limit.
func (s steering) steer(r *request, usualLimit int) (err error) {
	input := r.result.Input
	if r.Prefix, err = steer.NewPrefix(r.Speller, input.Prefix); err != nil {
		return err
	}
	c := r.Prefix.Constraint
	if r.Sentence != nil && r.Sentence.IsGiven {
		ids, _ := r.Speller.IDs(r.Prefix.Tokens)
		c, r.Prefix.Unfinished = seq2seq.StartWith(ids, steer.TokensLeft(0)), ""
	}
	r.Limit = cmp.Or(s.MaxLength, min(usualLimit+max(len(r.Prefix.Tokens), orZero(s.MinLength)), MaxTokens))
	if r.Allowed = s.allowed; s.allowed == nil {
		task, runs := s.file.Network.Task, s.file.Origin.Generation.RunsBannedFor(r.Source)
		c = seq2seq.AllOf(c, s.shared(r.Speller), search.NoRuns(runs, append([]int{task.Start}, s.file.Network.First...), task.End))
	} else {
		list := s.allowed.List(r.Speller, s.shared(r.Speller)).Where(c)
		if list.Empty() {
			return errors.Wrap(ErrNoOutput, s.allowed.WhyNone)
		}
		c, r.Limit = list, cmp.Or(s.MaxLength, s.allowed.Longest+1)
	}
	r.Constraint = seq2seq.AllOf(c, onIDs(s.Constraint, r.Speller), onIDs(input.Constraint, r.Speller))
	return nil
}

// steerBlank refuses a prefix for a blank input, whose output is empty without a search.
func steerBlank(r *Result) {
	if r.Err == nil && strings.TrimSpace(r.Input.Prefix) != "" {
		r.Hypotheses, r.Err = nil, errors.Wrap(ErrNoOutput, "the input is blank, but has a prefix")
	}
}
