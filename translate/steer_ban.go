package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
	"golang.org/x/text/unicode/norm"
)

// bans are the texts that no output may contain, in the form in which the model writes text.
type bans struct {
	texts   []string // sorted; none starts with another
	longest int      // in bytes
	marks   []string // the model's tokens that may change the character before them
}

// bannedTexts cuts [Options.Ban] into its lines.
func bannedTexts(lines string) []string {
	return strings.FieldsFunc(lines, func(r rune) bool { return r == '\n' || r == '\r' })
}

func checkBan(lines string) error {
	if len(lines) > text.MaxLineBytes {
		return errors.Errorf("the banned texts have %d bytes, and the limit is %d", len(lines), text.MaxLineBytes)
	}
	for _, banned := range bannedTexts(lines) {
		if text.Clean(strings.ReplaceAll(banned, "\t", " ")) == "" || strings.ToValidUTF8(banned, "") != banned {
			return errors.Errorf("cannot ban %q: it must be UTF-8, and more than white space", banned)
		}
	}
	return nil
}

// newBans returns nil if lines has no text.
func newBans(target side, lines string) *bans {
	texts := bannedTexts(lines)
	if len(texts) == 0 {
		return nil
	}
	for i, banned := range texts {
		texts[i] = cmp.Or(target.Normalize(banned), banned) // nothing may be left of an invisible one
		if strings.HasPrefix(banned, " ") {
			texts[i] = " " + texts[i]
		}
		if strings.HasSuffix(banned, " ") {
			texts[i] += " "
		}
	}
	slices.Sort(texts)
	b := &bans{marks: target.marks()}
	for _, banned := range texts {
		if !b.atStartOf(banned) {
			b.texts, b.longest = append(b.texts, banned), max(b.longest, len(banned))
		}
	}
	return b
}

func (b *bans) atStartOf(s string) bool {
	i, found := slices.BinarySearch(b.texts, s)
	return found || i > 0 && strings.HasPrefix(s, b.texts[i-1])
}

func (b *bans) within(s string) bool {
	for i := range s {
		if b.atStartOf(s[i:]) {
			return true
		}
	}
	return false
}

// constraint starts from a space and ends with one, so that " cat " bans a whole word anywhere.
func (b *bans) constraint(s *speller) seq2seq.Constraint {
	if b == nil {
		return nil
	}
	return unbanned{b, s, " "}
}

// unbanned is an output so far. It keeps as much of the text's end as a banned text could start in.
type unbanned struct {
	bans    *bans
	speller *speller
	tail    string // in NFC
}

func (u unbanned) Next(id int) (seq2seq.Constraint, bool) {
	written := u.followedBy(u.speller.piece(id))
	// Where only "e" is banned, a model that writes accents apart may still be on its way to "é".
	isCuredBy := func(mark string) bool { return !u.hasBan(norm.NFC.String(written + mark)) }
	if u.hasBan(written) && !slices.ContainsFunc(u.bans.marks, isCuredBy) {
		return nil, false
	}
	settled := max(norm.NFC.LastBoundary([]byte(written)), 0) // no later token changes what lies before
	u.tail = written[max(settled-untidied*u.bans.longest, 0):]
	return u, true
}

// untidied is the most bytes of pieces that one byte of tidy text comes from, as in " ' ".
const untidied = 3

// hasBan looks at the pieces, and at the text that a tokeniser makes of them by removing spaces.
func (u unbanned) hasBan(pieces string) bool {
	tidy := u.speller.Tidy(pieces)
	return u.bans.within(pieces) || tidy != pieces && u.bans.within(tidy)
}

func (u unbanned) CanEnd() bool { return !u.hasBan(u.followedBy(" ")) }

// followedBy joins as the tokeniser does: in NFC, with no two spaces in a row.
func (u unbanned) followedBy(piece string) string {
	if strings.HasSuffix(u.tail, " ") {
		piece = strings.TrimPrefix(piece, " ")
	}
	return norm.NFC.String(u.tail + piece)
}
