package segment

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// item is a part of a passage, or something that was found among its words.
type item struct {
	part text.Part
	// role says how it is treated. A URL among the words goes back as words, but has the role of a fixed part.
	role text.PartKind
	// group, if set, goes into the translation in place of the part.
	group text.Passage
}

func found(s string, role text.PartKind) item { return item{part: text.Part{Text: s}, role: role} }

// plain is what the item adds to the text in which sentences are looked for.
func (it item) plain() string {
	switch it.role {
	case text.WordsPart:
		return it.part.Text
	case text.FixedPart:
		return object
	case text.WrapPart:
		return " "
	case text.BreakPart:
		return "\n"
	}
	return ""
}

func plainOf(items []item) string {
	var plain strings.Builder
	for _, it := range items {
		plain.WriteString(it.plain())
	}
	return plain.String()
}

// MaxDepth is the most pairs that may enclose a word.
const MaxDepth = 1000

// Check refuses a passage whose pairs do not match, or that has parts of no known kind.
func Check(p text.Passage) error {
	depth := 0
	for i, part := range p {
		switch {
		case part.Kind < text.WordsPart || part.Kind > text.BreakPart:
			return errors.Errorf("part %d of the passage has the unknown kind %d", i+1, part.Kind)
		case part.Kind == text.OpenPart:
			if depth++; depth > MaxDepth {
				return errors.Errorf("the passage has more than %d pairs inside each other", MaxDepth)
			}
		case part.Kind == text.ClosePart:
			if depth--; depth < 0 {
				return errors.Errorf("part %d of the passage closes a pair that none has opened", i+1)
			}
		}
	}
	if depth > 0 {
		return errors.New("the passage opens a pair that it does not close")
	}
	return nil
}

// itemize finds the spans, the tags and the line breaks among a passage's words.
func (r Rules) itemize(p text.Passage) []item {
	var items []item
	for _, part := range p {
		if part.Kind != text.WordsPart {
			items = append(items, item{part: part, role: part.Kind})
			continue
		}
		done := 0
		if r.Protect {
			for from, to := range spans(part.Text, r.Literals) {
				if slices.Contains(r.Entities, part.Text[from:to]) {
					continue
				}
				items = append(r.appendLines(items, part.Text[done:from]), found(part.Text[from:to], text.FixedPart))
				done = to
			}
		}
		items = r.appendLines(items, part.Text[done:])
	}
	if !strings.Contains(r.Prefix, "<") { // a prefix can only spell the tags that have stand-ins
		pairTags(items)
	}
	markWraps(items, r.Whole)
	groupEllipses(items)
	if r.Protect {
		items = groupFigures(items)
	}
	return items
}

var lineBreak = regexp.MustCompile(`\r\n|[\t\n\v\f\r\x{85}\x{2028}\x{2029}]`)

func (r Rules) appendLines(items []item, s string) []item {
	for s != "" {
		at := strings.IndexAny(s, "\t\n\v\f\r\u0085\u2028\u2029")
		if at < 0 {
			return append(items, found(s, text.WordsPart))
		}
		if at > 0 {
			items = append(items, found(s[:at], text.WordsPart))
		}
		end := at + len(lineBreak.FindString(s[at:min(at+3, len(s))]))
		items, s = append(items, found(s[at:end], text.BreakPart)), s[end:]
	}
	return items
}

// wrappedLine is the fewest bytes in a line that was broken for its length. Shorter ones are a list.
const wrappedLine = 30

// markWraps finds the line breaks that only wrap a sentence. With all, every one that was found does.
func markWraps(items []item, all bool) {
	start := 0
	for i, it := range items {
		if it.role != text.BreakPart {
			continue
		}
		isFound := it.part.Kind == text.WordsPart && isSpace(it.part.Text)
		if isFound && (all || it.part.Text != "\t" && wraps(plainOf(items[start:i]), items[i+1:])) {
			items[i].role = text.WrapPart
		}
		start = i + 1
	}
}

func wraps(line string, rest []item) bool {
	next := slices.IndexFunc(rest, func(it item) bool { return it.role == text.BreakPart || strings.TrimSpace(it.plain()) != "" })
	if line = strings.TrimSpace(line); next < 0 || rest[next].role == text.BreakPart || line == "" {
		return false
	}
	following := strings.TrimSpace(rest[next].plain())
	if listMarker.MatchString(following) {
		return false
	}
	if unicode.IsLower(firstRune(following)) {
		first := firstRune(line[len(listMarker.FindString(line)):])
		startsSentence := unicode.IsUpper(first) && strings.Contains(line, " ") && !strings.Contains(line, ":")
		return len(line) >= wrappedLine || lastRune(line) == ',' || startsSentence
	}
	return leadsOn[lastWord(line)]
}

var (
	tagName = regexp.MustCompile(`^<(/?)([\w:.-]+)`)
	// blockTags separate sentences.
	blockTags = setOf("article aside blockquote br caption dd div dl dt figcaption footer h1 h2 h3 h4 h5 h6 header hr li nav ol option p section table tbody td th thead title tr ul")
	// inlineTags have no width, where an unknown tag such as <file> takes the place of a word.
	inlineTags = setOf("a b em font i mark small span strong sub sup u wbr")
)

// maxFoundDepth bounds the nesting of the tags that are found among words.
const maxFoundDepth = 64

// pairTags gives roles to the tags that were found. They pair only within one of the passage's own pairs.
func pairTags(items []item) {
	type opening struct {
		at   int
		name string // empty for one of the passage's own
	}
	var open []opening
	unpaired := 0 // found tags in open
	closeFrom := func(i int) {
		for _, o := range open[i:] {
			if o.name != "" {
				unpaired--
			}
		}
		open = open[:i]
	}
	// latest looks no further than the latest of the passage's own.
	latest := func(name string) int {
		i := len(open) - 1
		for i >= 0 && open[i].name != name && open[i].name != "" {
			i--
		}
		return i
	}
	for i, it := range items {
		switch {
		case it.part.Kind == text.OpenPart:
			open = append(open, opening{i, ""})
		case it.part.Kind == text.ClosePart:
			closeFrom(latest(""))
		case it.part.Kind == text.WordsPart && it.role == text.FixedPart && tagName.MatchString(it.part.Text):
			match := tagName.FindStringSubmatch(it.part.Text)
			name, closes := strings.ToLower(match[2]), match[1] == "/"
			if blockTags[name] {
				items[i].role = text.BreakPart
				continue
			}
			if inlineTags[name] && touchesWord(items, i) {
				items[i].role = text.MarkPart
			}
			if at := latest(name); closes && at >= 0 && open[at].name == name {
				items[open[at].at].role, items[i].role = text.OpenPart, text.ClosePart
				closeFrom(at)
			} else if !closes && !strings.HasSuffix(it.part.Text, "/>") && unpaired < maxFoundDepth {
				open, unpaired = append(open, opening{i, name}), unpaired+1
			}
		}
	}
}

func touchesWord(items []item, i int) bool {
	return i > 0 && isWordRune(lastRune(items[i-1].plain())) || i+1 < len(items) && isWordRune(firstRune(items[i+1].plain()))
}

// passageBuilder joins neighbouring words into one part.
type passageBuilder struct {
	parts text.Passage
	words strings.Builder
}

func (b *passageBuilder) add(parts ...text.Part) {
	for _, part := range parts {
		if part.Kind == text.WordsPart {
			b.words.WriteString(part.Text)
			continue
		}
		b.parts = append(b.passage(), part)
	}
}

func (b *passageBuilder) addItems(items []item) {
	for _, it := range items {
		if it.group != nil {
			b.add(it.group...)
		} else {
			b.add(it.part)
		}
	}
}

func (b *passageBuilder) passage() text.Passage {
	if b.words.Len() > 0 {
		b.parts = append(b.parts, text.Part{Text: b.words.String()})
		b.words.Reset()
	}
	return b.parts
}
