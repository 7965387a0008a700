package translate

import "github.com/gorgoseq/gorgoseq/text"

// tokenizer turns text into tokens and ids, and back. It is [learnt] from a corpus, or [imported]
// with a pretrained model.
type tokenizer interface {
	Split(line string) []string
	// SplitDropout is Split with the noise that training may ask for.
	SplitDropout(line string, rate float64, seed uint64) []string
	// Join is Tidy of the tokens' pieces, apart from spaces at the ends.
	Join(tokens []string) string
	// Piece is what a token adds to the text of an output.
	Piece(token string) string
	Tidy(pieces string) string
	// Normalize returns a text as the model would write it.
	Normalize(line string) string
	// withoutUnseen drops the characters that a model should overlook in its input.
	withoutUnseen(line string, copies bool) string
	unit() text.Unit

	// Len counts the ids, and Reserved those at the start that no text has.
	Len() int
	Reserved() int
	// ID gives the Unknown id to a token that is not known.
	ID(token string) (id int, known bool)
	Unknown() int
	Token(id int) string
	special() specialIDs
	// unwritable lists the ids that must never be generated.
	unwritable() []int
	// marks lists the tokens, such as accents, by which the model changes the character before.
	marks() []string
	// identity is equal for tokenisers that give their ids the same meaning.
	identity() []byte
}

// specialIDs are the same on both sides. A source is followed by end. The decoder is fed start and
// first, and stops at end.
type specialIDs struct {
	start, end int
	first      []int
}

// side is the source's or the target's tokeniser.
type side struct{ tokenizer }

// split returns the tokens of a text that a model is given, and that it may copy from or to.
func (s side) split(line string, copies bool) []string {
	tokens := s.Split(s.withoutUnseen(line, copies))
	if copies {
		return s.joinUnknown(tokens)
	}
	return tokens
}

func (s side) knows(token string) bool {
	_, known := s.ID(token)
	return known
}

func (s side) idsOf(tokens []string) []int {
	ids := make([]int, len(tokens))
	for i, token := range tokens {
		ids[i], _ = s.ID(token)
	}
	return ids
}

// sourceIDs are those of a source's tokens, and then the end.
func (s side) sourceIDs(tokens []string) []int { return append(s.idsOf(tokens), s.special().end) }

// learntSides fails for a pretrained model.
func (m *Model) learntSides() (source, target learnt, ok bool) {
	source, _ = m.source.tokenizer.(learnt)
	target, ok = m.target.tokenizer.(learnt)
	return source, target, ok
}
