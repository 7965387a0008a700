package translate

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// ErrNoOutput is wrapped by the [Result.Err] of an input whose constraints could not be met.
var ErrNoOutput = errors.New("found no output that meets the constraints")

// Constraint is a rule of one's own for outputs. It is a [seq2seq.Constraint], and has the same
// contract, but reads tokens as [Hypothesis.Tokens] has them.
type Constraint interface {
	// Next reports whether a token may come next, and returns the state after it, leaving this one
	// as it is. A nil state allows everything from there on.
	Next(token string) (next Constraint, ok bool)
	// CanEnd reports whether the output may stop here.
	CanEnd() bool
}

// speller knows the target ids of one input.
type speller struct {
	side
	// copies has the source's token that each id from the vocabulary's size up stands for, if the model copies.
	copies []string
}

func (s *speller) token(id int) string {
	if copied := id - s.Len(); copied >= 0 && copied < len(s.copies) {
		return s.copies[copied]
	}
	return s.Token(id)
}

func (s *speller) tokens(ids []int) []string {
	tokens := make([]string, len(ids))
	for i, id := range ids {
		tokens[i] = s.token(id)
	}
	return tokens
}

// ids spells tokens, or else returns the first that the model cannot write.
func (s *speller) ids(tokens []string) (ids []int, unwritable string) {
	ids = make([]int, len(tokens))
	for i, token := range tokens {
		id, known := s.ID(token)
		if !known {
			copied := slices.Index(s.copies, token)
			if copied < 0 {
				return nil, token
			}
			id = s.Len() + copied
		}
		ids[i] = id
	}
	return ids, ""
}

// own is a user's constraint as the search reads it.
type own struct {
	Constraint
	speller *speller
}

func (s *speller) own(c Constraint) seq2seq.Constraint {
	if c == nil {
		return nil
	}
	return own{c, s}
}

func (o own) Next(id int) (seq2seq.Constraint, bool) {
	next, ok := o.Constraint.Next(o.speller.token(id))
	return o.speller.own(next), ok
}

// rules are the options that say which outputs are acceptable for every input.
type rules struct {
	ban                            string
	minLength, maxLength, noRepeat int
}

// steering turns the options of one call into a constraint for each input.
type steering struct {
	Options
	bans    *bans    // nil if there are none
	allowed *allowed // nil if there is no list
}

func (m *Model) steering(o Options) steering {
	s := steering{Options: o, bans: newBans(m.target, o.Ban)}
	if o.Allow != nil {
		s.allowed = o.Allow.compiled(m, rules{o.Ban, orZero(o.MinLength), o.MaxLength, orZero(o.NoRepeat)}, s.shared(&speller{side: m.target}))
	}
	return s
}

// shared is the constraint of the call's [rules]. Without a list, the search's limit keeps MaxLength.
func (s steering) shared(speller *speller) seq2seq.Constraint {
	c := seq2seq.AllOf(seq2seq.MinLength(orZero(s.MinLength)), seq2seq.NoRepeat(orZero(s.NoRepeat)), s.bans.constraint(speller))
	if s.Allow != nil && s.MaxLength > 0 {
		return seq2seq.AllOf(c, tokensLeft(s.MaxLength))
	}
	return c
}

// steer gives a request its constraint, and the room that the constraint needs beyond the usual limit.
func (s steering) steer(r *request, usualLimit int) error {
	input := r.result.Input
	if len(input.Prefix) > text.MaxLineBytes || !utf8.ValidString(input.Prefix) {
		return errors.Errorf("the prefix must be UTF-8 of at most %d bytes", text.MaxLineBytes)
	}
	c, forced, err := r.speller.startWith(input.Prefix)
	if err != nil {
		return err
	}
	r.limit = cmp.Or(s.MaxLength, min(usualLimit+max(forced, orZero(s.MinLength)), MaxTokens))
	if s.allowed == nil {
		c = seq2seq.AllOf(c, s.shared(r.speller))
	} else {
		list := s.allowed.list(r.speller, s.shared(r.speller)).Where(c)
		if list.Empty() {
			return errors.Wrap(ErrNoOutput, s.allowed.whyNone)
		}
		c, r.limit = list, cmp.Or(s.MaxLength, s.allowed.longest+1)
	}
	r.constraint = seq2seq.AllOf(c, r.speller.own(s.Constraint), r.speller.own(input.Constraint))
	return nil
}

// steerBlank refuses a prefix for a blank input, whose output is empty without a search.
func steerBlank(r *Result) {
	if r.Err == nil && strings.TrimSpace(r.Input.Prefix) != "" {
		r.Hypotheses, r.Err = nil, errors.Wrap(ErrNoOutput, "the input is blank, but has a prefix")
	}
}

// tokensLeft allows so many more tokens.
type tokensLeft int

func (n tokensLeft) Next(int) (seq2seq.Constraint, bool) { return n - 1, n > 0 }
func (tokensLeft) CanEnd() bool                          { return true }
