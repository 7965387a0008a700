package segment

import (
	"strings"
	"unicode"

	"github.com/gorgoseq/gorgoseq/text"
)

// Rules say how a passage is prepared for one model.
type Rules struct {
	// Whole ends a sentence only at the passage's own breaks.
	Whole bool
	// Protect looks among the words for what must not change: see [spans], and the Alphabet.
	Protect bool
	// Literals must not change either. They are the model's special tokens.
	Literals []string
	// Entities are words to the model, which has learnt to translate them.
	Entities []string
	Alphabet *Alphabet
	// Copies says that the model copies unknown characters, which then make the best stand-ins.
	Copies bool
	// Glossary may be nil.
	Glossary *Glossary
	// Banned texts are in no stand-in's name, if that can be helped.
	Banned []string
	// Prefix is how the translation must start.
	Prefix string
}

// Plan is a passage that has been cut into sentences.
type Plan struct {
	Sentences []*Sentence
	// Unreadable has the first word of each sentence that stays as it is, because the model can read none of it.
	Unreadable []string

	gaps [][]item // before each sentence, and after the last
}

// Cut prepares a passage that has passed [Check].
func Cut(p text.Passage, r Rules) *Plan {
	items := r.itemize(p)
	plain := plainOf(items)
	plan, rest := &Plan{gaps: [][]item{nil}}, cursor{items: items}
	for _, s := range sentencesIn(plain, r.Whole) {
		gap, own := rest.sentence(s)
		last := &plan.gaps[len(plan.gaps)-1]
		*last = append(*last, gap...)
		sentence := newSentence(own, r)
		if !sentence.isReadable {
			*last = append(*last, sentence.Restore(Output{Text: sentence.Source})...)
			plan.Unreadable = append(plan.Unreadable, sentence.unreadable...)
			continue
		}
		plan.Sentences, plan.gaps = append(plan.Sentences, sentence), append(plan.gaps, nil)
	}
	last := &plan.gaps[len(plan.gaps)-1]
	*last = append(*last, rest.items...)
	plan.sharePrefix(r.Prefix)
	return plan
}

// cursor hands out items in order.
type cursor struct {
	items []item
	at    int // where they start in the plain text
}

// take returns the items before an offset of the plain text, and none that have no width and stand at it.
func (c *cursor) take(offset int) (taken []item) {
	for c.at < offset {
		it, width := c.items[0], len(c.items[0].plain())
		if c.at+width > offset { // only words can be cut
			width = offset - c.at
			it.part.Text, c.items[0].part.Text = it.part.Text[:width], it.part.Text[width:]
		} else {
			c.items = c.items[1:]
		}
		taken, c.at = append(taken, it), c.at+width
	}
	return taken
}

// widthless counts the items with no width that come next.
func (c *cursor) widthless() (n int) {
	for n < len(c.items) && c.items[n].plain() == "" {
		n++
	}
	return n
}

// sentence returns the items before a sentence, and its own. Of the markup at its edges, it owns that which
// pairs with markup inside it.
func (c *cursor) sentence(s stretch) (gap, own []item) {
	gap = c.take(s.from)
	edge := c.widthless()
	gap, c.items = append(gap, c.items[:edge]...), c.items[edge:]
	own = c.take(s.to)
	unopened, unclosed := unpaired(own)

	first := len(gap)
	for i, depth := len(gap)-1, 0; i >= len(gap)-edge && unopened > 0; i-- {
		if depth += gap[i].depthChange(); depth > 0 {
			first, depth, unopened = i, 0, unopened-1
		}
	}
	end := 0
	for i, depth, edge := 0, 0, c.widthless(); i < edge && unclosed > 0; i++ {
		if depth += c.items[i].depthChange(); depth < 0 {
			end, depth, unclosed = i+1, 0, unclosed-1
		}
	}
	own = append(append(gap[first:len(gap):len(gap)], own...), c.items[:end]...)
	c.items = c.items[end:]
	return gap[:first], own
}

func (it item) depthChange() int {
	switch it.role {
	case text.OpenPart:
		return 1
	case text.ClosePart:
		return -1
	}
	return 0
}

// unpaired counts the pairs that start before the items, and those that end after them.
func unpaired(items []item) (unopened, unclosed int) {
	for _, it := range items {
		if unclosed += it.depthChange(); unclosed < 0 {
			unopened, unclosed = unopened+1, 0
		}
	}
	return unopened, unclosed
}

// sharePrefix gives the sentences of a prefix to those of the passage, one each, and all that are left to the last.
func (p *Plan) sharePrefix(prefix string) {
	for i, s := range p.Sentences {
		var gap passageBuilder
		gap.addItems(p.gaps[i])
		prefix = strings.TrimLeftFunc(prefix, unicode.IsSpace)
		if between := strings.TrimSpace(gap.passage().String()); between != "" {
			prefix = strings.TrimLeftFunc(strings.TrimPrefix(prefix, between), unicode.IsSpace)
		}
		if prefix == "" {
			return
		}
		own := prefix
		if in := sentencesIn(lineBreak.ReplaceAllString(prefix, "\n"), false); len(in) > 1 && i+1 < len(p.Sentences) {
			own, s.IsGiven = prefix[:in[0].to], true
		}
		s.Prefix, prefix = s.withStandIns(own), prefix[len(own):]
	}
}

// Join puts what stood between the sentences between their translations.
func (p *Plan) Join(translations []Restored) text.Passage {
	var b passageBuilder
	b.addItems(p.gaps[0])
	for i, t := range translations {
		p.addWithGap(&b, i, t)
	}
	return b.passage()
}

// Piece returns the text that one sentence's translation adds to that of Join.
func (p *Plan) Piece(i int, translation Restored) string {
	var b passageBuilder
	if i == 0 {
		b.addItems(p.gaps[0])
	}
	p.addWithGap(&b, i, translation)
	return b.passage().String()
}

func (p *Plan) addWithGap(b *passageBuilder, i int, t Restored) {
	b.addItems(t)
	b.addItems(p.gaps[i+1])
	// Chinese has no space between sentences, but its translation may need one.
	if i+1 < len(p.Sentences) && plainOf(p.gaps[i+1]) == "" && lastRune(p.Sentences[i].Source) > unicode.MaxASCII && lastRune(plainOf(t)) < unicode.MaxASCII {
		b.add(text.Part{Text: " "})
	}
}

// Restored is the translation of a sentence, with its markup and without stand-ins.
type Restored []item

// String joins the text of all its parts.
func (r Restored) String() string {
	var b passageBuilder
	b.addItems(r)
	return b.passage().String()
}
