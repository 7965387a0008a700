package segment

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/text"
	"golang.org/x/text/unicode/norm"
)

// Sentence is what a model is given in one search.
type Sentence struct {
	// Source has no markup, and has stand-ins for what must not change.
	Source string
	// Prefix is how the output must start, with the same stand-ins. IsGiven says that it is all of the output.
	Prefix  string
	IsGiven bool

	items      []item
	root       *node
	words      []stretch         // of the Source, with the stand-ins
	needs      []*node           // the stand-ins and the glossary's terms, in order
	accented   map[string]string // from a word as the model reads it, in lower case, to its true spelling
	spellings  []string          // the words that the model reads in a plainer form
	hasTerms   bool
	isReadable bool
	unreadable []string // the first word that the model cannot read, if there is one
}

// node is a part of a sentence other than its words. With the pairs, the nodes make a tree.
type node struct {
	role     text.PartKind // an OpenPart is a whole pair, and a WordsPart is a term of the glossary
	stretch                // of the Source
	items    []item        // what it puts into the translation
	closing  []item        // of a pair
	children []*node
	// A pair that starts in an earlier sentence has no items, and one that ends in a later sentence has no closing.

	name                    string  // of a stand-in or a term: what the model must write
	joinsLeft, joinsRight   bool    // a stand-in touched a word on that side
	isAlone, followsItsWord bool    // markup with no width stood between two spaces, or touched only the word before
	isForeign               bool    // a stand-in for words or emoji that the model cannot read
	share                   float64 // how far into the sentence a wrap stood
}

// sentenceBuilder writes a Source from left to right.
type sentenceBuilder struct {
	*Sentence
	rules   Rules
	source  []byte
	open    []*node         // the root, and the pairs that have not ended
	pending strings.Builder // the words since the last markup
	names   func() string
}

func newSentence(items []item, r Rules) *Sentence {
	plain := plainOf(items)
	b := sentenceBuilder{Sentence: &Sentence{items: items, root: &node{role: text.OpenPart}}, rules: r, names: r.standInNames(plain)}
	b.open = []*node{b.root}
	for unopened, _ := unpaired(items); unopened > 0; unopened-- {
		b.open = append(b.open, b.add(&node{role: text.OpenPart}))
	}
	at := 0
	for _, it := range items {
		b.addItem(it, float64(at)/float64(len(plain)))
		at += len(it.plain())
	}
	b.flushWords()
	for _, n := range b.open {
		n.to = len(b.source)
	}
	b.Source = string(b.source)
	if len(b.root.children) > 0 {
		b.words = wordsOf(b.Source)
		b.root.noteSpaces(b.Source)
	}
	return b.Sentence
}

// standInNames returns a function that gives X1, X2 and so on, or another letter if the text has such names.
// A model that was trained in lower case gets x1, since it could neither read nor write the capital.
func (r Rules) standInNames(plain string) func() string {
	count := 0
	if r.Copies {
		return func() string {
			count++
			return string(rune(0xE000 + count)) // for private use, and so in no vocabulary
		}
	}
	isBanned := func(name string) bool {
		return slices.ContainsFunc(r.Banned, func(banned string) bool { return strings.Contains(name, banned) })
	}
	return func() (name string) {
		letters := "XYZQWVKJ"
		if r.Alphabet != nil && !r.Alphabet.Intact('X') && r.Alphabet.Intact('x') {
			letters = strings.ToLower(letters)
		}
		for len(letters) > 1 && (hasNumbered(plain, letters[0]) || isBanned(letters[:1])) {
			letters = letters[1:]
		}
		for tries := 0; tries < 8 && (name == "" || isBanned(name)); tries++ {
			// No name is the start of another: X8 is followed by X91, and X98 by X991.
			name = letters[:1] + strings.Repeat("9", count/8) + strconv.Itoa(count%8+1)
			count++
		}
		return name
	}
}

func hasNumbered(s string, letter byte) bool {
	for i := 1; i < len(s); i++ {
		if unicode.ToUpper(rune(s[i-1])) == unicode.ToUpper(rune(letter)) && unicode.IsDigit(rune(s[i])) {
			return true
		}
	}
	return false
}

func (b *sentenceBuilder) parent() *node { return b.open[len(b.open)-1] }

func (b *sentenceBuilder) add(n *node) *node {
	n.stretch = stretch{len(b.source), len(b.source) + len(n.name)}
	b.source = append(b.source, n.name...)
	b.parent().children = append(b.parent().children, n)
	if n.name != "" {
		b.needs = append(b.needs, n)
	}
	return n
}

func (b *sentenceBuilder) addItem(it item, share float64) {
	switch it.role {
	case text.WordsPart:
		b.pending.WriteString(it.part.Text)
		return
	case text.WrapPart, text.BreakPart:
		b.pending.WriteByte(' ')
		b.add(&node{role: text.WrapPart, items: []item{it}, share: share})
		return
	}
	b.flushWords()
	switch it.role {
	case text.FixedPart:
		if it.part.Kind == text.WordsPart && b.addWholeTerm(it.part.Text) {
			return
		}
		b.addStandIn(it, it.part.Kind == text.WordsPart && emojiPattern.MatchString(it.part.Text))
	case text.MarkPart:
		b.add(&node{role: text.MarkPart, items: []item{it}})
	case text.OpenPart:
		b.open = append(b.open, b.add(&node{role: text.OpenPart, items: []item{it}}))
	case text.ClosePart:
		b.parent().to, b.parent().closing = len(b.source), []item{it}
		b.open = b.open[:len(b.open)-1]
	}
}

// latestStandIn returns the stand-in that only words have followed, and those words.
func (b *sentenceBuilder) latestStandIn() (latest *node, since string) {
	if siblings := b.parent().children; len(siblings) > 0 && siblings[len(siblings)-1].role == text.FixedPart {
		latest = siblings[len(siblings)-1]
		return latest, string(b.source[latest.to:])
	}
	return nil, ""
}

// addStandIn makes one stand-in of things that belong together, such as "{a}/{b}" or "Antonín Dvořák".
func (b *sentenceBuilder) addStandIn(it item, isForeign bool) {
	if latest, since := b.latestStandIn(); latest != nil && !hasLetter(since) && !latest.joinsRight {
		if !strings.Contains(since, " ") || isForeign && latest.isForeign && since == " " {
			latest.items, b.source = append(latest.items, found(since, text.WordsPart), it), b.source[:latest.to]
			return
		}
	}
	n := &node{role: text.FixedPart, items: []item{it}, name: b.names(), isForeign: isForeign}
	if last, _ := utf8.DecodeLastRune(b.source); isSpacedWordRune(last) || b.endsInStandIn() {
		n.joinsLeft, b.source = true, append(b.source, ' ')
	}
	b.add(n)
}

func (b *sentenceBuilder) endsInStandIn() bool {
	return len(b.needs) > 0 && b.needs[len(b.needs)-1].role == text.FixedPart && b.needs[len(b.needs)-1].to == len(b.source)
}

// addAtom keeps a word apart from the stand-in before it.
func (b *sentenceBuilder) addAtom(atom string) {
	b.separate(atom)
	b.source, b.isReadable = append(b.source, atom...), b.isReadable || hasLetter(atom)
}

func (b *sentenceBuilder) separate(atom string) {
	if b.endsInStandIn() && isSpacedWordRune(firstRune(atom)) {
		b.needs[len(b.needs)-1].joinsRight, b.source = true, append(b.source, ' ')
	}
}

// flushWords writes the words since the last markup, with the glossary's terms and without what the model cannot read.
func (b *sentenceBuilder) flushWords() {
	words := b.pending.String()
	b.pending.Reset()
	if words == "" {
		return
	}
	written := slices.Collect(atoms(words))
	normal := xslices.Map(written, norm.NFC.String)
	for i := 0; i < len(normal); {
		length := b.addTerm(normal[i:])
		if length == 0 {
			length = b.formulaLength(normal[i:])
			b.addText(strings.Join(written[i:i+length], ""), strings.Join(normal[i:i+length], ""))
		}
		i += length
	}
}

// addWholeTerm adds a span, such as "Node.js", if it is a term.
func (b *sentenceBuilder) addWholeTerm(span string) bool {
	own := slices.Collect(atoms(norm.NFC.String(span)))
	_, length := b.rules.Glossary.find(own)
	return length == len(own) && b.addTerm(own) > 0
}

// addTerm gives the model the translation of a term that the atoms start with, which it then usually copies,
// and inflects the other words for. It returns the number of the term's atoms.
func (b *sentenceBuilder) addTerm(atoms []string) int {
	translation, length := b.rules.Glossary.find(atoms)
	if length == 0 {
		return 0
	}
	b.hasTerms, b.isReadable = true, true
	isKept := translation == strings.Join(atoms[:length], "") // the model would translate it
	if isKept || !b.rules.Alphabet.keeps(translation) || !b.rules.Alphabet.Writes(translation) {
		b.addStandIn(found(translation, text.FixedPart), false)
	} else {
		b.separate(translation)
		n := b.add(&node{role: text.WordsPart, name: translation})
		if first := capitalized(translation); n.from == 0 && unicode.IsUpper(firstRune(atoms[0])) && len(first) == len(translation) {
			copy(b.source, first)
		}
	}
	return length
}

// formulaLength counts the atoms of a formula such as "a < b", if the model cannot read its sign. Otherwise it is 1.
func (b *sentenceBuilder) formulaLength(atoms []string) int {
	isOperand := func(atom string) bool {
		return isWord(atom) && (utf8.RuneCountInString(atom) == 1 || unicode.IsDigit(firstRune(atom)))
	}
	for _, length := range []int{3, 5} { // without spaces and with them
		if !b.rules.Protect || len(atoms) < length || length == 5 && (atoms[1] != " " || atoms[3] != " ") {
			continue
		}
		sign := firstRune(atoms[length/2])
		if unicode.IsSymbol(sign) && !b.rules.Alphabet.Intact(sign) && isOperand(atoms[0]) && isOperand(atoms[length-1]) {
			return length
		}
	}
	return 1
}

// addText adds an atom or a formula. What the model cannot read gets a plainer spelling if it is an ordinary word
// or punctuation, and a stand-in if it is a name or a symbol.
func (b *sentenceBuilder) addText(written, normal string) {
	if !b.rules.Protect || b.rules.Alphabet.keeps(normal) {
		b.addAtom(normal)
		return
	}
	plain, hadAccents, ok := b.rules.Alphabet.plain(normal)
	isName := unicode.IsUpper(firstRune(normal)) && (hadAccents || b.isReadable) && strings.ContainsFunc(normal, func(r rune) bool {
		return unicode.IsLetter(r) && !b.rules.Alphabet.Intact(r)
	})
	if !ok || isName {
		if hasLetter(normal) && b.unreadable == nil {
			b.unreadable = []string{normal}
		}
		b.addStandIn(found(written, text.FixedPart), isWord(normal))
		return
	}
	if b.addAtom(plain); isWord(normal) {
		b.spellings = append(b.spellings, normal)
	}
	if hadAccents || unicode.IsUpper(firstRune(normal)) {
		if b.accented == nil {
			b.accented = map[string]string{}
		}
		b.accented[strings.ToLower(plain)] = normal
	}
}

// noteSpaces records how the markup with no width stood among the words.
func (n *node) noteSpaces(source string) {
	for _, child := range n.children {
		before, after := lastRune(source[:child.from]), firstRune(source[child.to:])
		child.isAlone = unicode.IsSpace(before) && unicode.IsSpace(after)
		child.followsItsWord = !unicode.IsSpace(before) && !isWordRune(after)
		child.noteSpaces(source)
	}
}

// withStandIns puts the sentence's stand-ins into a text that has what they stand for, or ends in the start of that.
func (s *Sentence) withStandIns(prefix string) string {
	var unused []*node
	for _, n := range s.needs {
		if kept := Restored(n.items).String(); n.role == text.FixedPart && strings.Contains(prefix, kept) {
			prefix = strings.Replace(prefix, kept, n.name, 1)
		} else if n.role == text.FixedPart {
			unused = append(unused, n)
		}
	}
	last := lastWord(prefix)
	isPlainWord := isASCII(last) && !strings.ContainsFunc(last, func(r rune) bool { return !unicode.IsLetter(r) })
	for _, n := range unused {
		if !isPlainWord && strings.HasPrefix(Restored(n.items).String(), last) {
			return strings.TrimSuffix(prefix, last) + n.name
		}
	}
	return prefix
}

// Kept returns what the stand-ins stand for.
func (s *Sentence) Kept() (texts []string) {
	for _, n := range s.needs {
		if n.role == text.FixedPart {
			texts = append(texts, Restored(n.items).String())
		}
	}
	return texts
}

// IsStandIn reports whether a token is the stand-in of a model that copies.
func IsStandIn(token string) bool { return unicode.Is(unicode.Co, firstRune(token)) }

// Spellings returns the words that the Source has in a plainer form, such as "naïve".
func (s *Sentence) Spellings() []string { return s.spellings }

// IsPlain reports whether an output needs no [Output.Attention] to be checked and restored.
func (s *Sentence) IsPlain() bool {
	return !slices.ContainsFunc(s.root.children, func(n *node) bool { return n.role != text.WrapPart })
}
