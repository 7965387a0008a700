package translate

import (
	"strings"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
	"golang.org/x/text/unicode/norm"
)

// piece is what an id adds to the text of an output.
func (s *speller) piece(id int) string { return s.Piece(s.token(id)) }

// startWith returns the constraint of a prefix, and the number of its tokens.
//
// They are forced as the tokeniser cuts them, which is how the model learnt to write them. The
// subwords of an unfinished last word are not: "hou" must be free to become the one token " house".
func (s *speller) startWith(prefix string) (c seq2seq.Constraint, length int, err error) {
	if strings.TrimSpace(prefix) == "" {
		return nil, 0, nil
	}
	tokens := s.Split(strings.TrimRight(prefix, " "))
	if len(tokens) > MaxTokens {
		return nil, 0, errors.Errorf("the prefix has %d tokens, and the limit is %d", len(tokens), MaxTokens)
	}
	ids, unwritable := s.ids(tokens)
	if unwritable != "" {
		return nil, 0, errors.Wrapf(ErrNoOutput, "the model cannot write %q in the prefix", unwritable)
	}
	var whole strings.Builder
	forced, forcedBytes := 0, 0
	for i, id := range ids {
		piece := s.piece(id)
		if piece == "" { // a special token, which nothing else spells
			forced, forcedBytes = i+1, whole.Len()
		} else if strings.HasPrefix(piece, " ") {
			forced, forcedBytes = i, whole.Len()
		}
		whole.WriteString(piece)
	}
	endsWord := strings.HasSuffix(prefix, " ")
	if endsWord || s.unit() != text.Subwords {
		forced, forcedBytes = len(ids), whole.Len()
	}
	if endsWord && !strings.HasSuffix(whole.String(), " ") {
		whole.WriteByte(' ')
	}
	rest := spelling{speller: s, prefix: norm.NFC.String(whole.String()), due: whole.String()[forcedBytes:]}
	return seq2seq.StartWith(ids[:forced], rest), len(ids), nil
}

// spelling is the end of a prefix, which any tokens may spell. It stays in force until a character
// follows that cannot combine with the prefix's last, because "é" does not start with "e".
type spelling struct {
	speller *speller
	prefix  string // all of it, in NFC
	due     string // what is still to be written
	marks   string // what has been written after it
}

func (p spelling) Next(id int) (seq2seq.Constraint, bool) {
	piece := p.speller.piece(id)
	if due, ok := strings.CutPrefix(p.due, piece); ok {
		p.due = due
		return p, piece != "" || due == "" // a token with no text would bring the prefix no nearer
	}
	beyond, ok := strings.CutPrefix(piece, p.due)
	if !ok {
		return nil, false
	}
	p.due, p.marks = "", p.marks+beyond
	if !utf8.FullRuneInString(p.marks) { // a model that writes bytes may be on its way to an accent
		return p, true
	}
	if !combines(p.marks) {
		return nil, true
	}
	if !strings.HasPrefix(norm.NFC.String(p.prefix+p.marks), p.prefix) {
		return nil, false
	}
	if norm.NFC.FirstBoundaryInString(p.marks) >= 0 {
		return nil, true
	}
	return p, true
}

// CanEnd lets the end of the output stand for a space that ends the prefix's last word.
func (p spelling) CanEnd() bool { return p.due == "" || p.due == " " }

// combines reports whether s starts with a character, such as an accent, that may change the one before it.
func combines(s string) bool { return s != "" && !norm.NFC.PropertiesString(s).BoundaryBefore() }
