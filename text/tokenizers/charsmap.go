package tokenizers

import (
	"encoding/binary"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pkg/errors"
	"github.com/rivo/uniseg"
)

// charsMap is SentencePiece's precompiled normaliser: rules that replace one text by another. It is
// the size of a trie in four bytes, the trie, and the replacements, each ended by a zero byte. The
// trie leads from a rule's text to the offset of its replacement. An empty charsMap has no rules.
type charsMap string

func (m charsMap) check() error {
	if m != "" && (len(m) < 4 || uint64(m.word(0))+4 > uint64(len(m))) {
		return errors.New("the normaliser's precompiled_charsmap is cut short")
	}
	return nil
}

// word returns the i-th little-endian uint32.
func (m charsMap) word(i int) uint32 { return binary.LittleEndian.Uint32([]byte(m[4*i : 4*i+4])) }

// unit is a node of a double-array trie, in the layout of the library darts-clone.
type unit uint32

// The child of a node for the byte b is at the node's index XOR its offset XOR b, if that unit has the
// label b. If a rule ends at the node, its child for the byte 0 is a leaf, which holds a value.
func (u unit) offset() uint32 { return uint32(u>>10) << (u >> 9 & 1 * 8) }
func (u unit) label() uint32  { return uint32(u) & (leafBit | 0xff) }
func (u unit) hasLeaf() bool  { return u>>8&1 == 1 }
func (u unit) value() uint32  { return uint32(u) &^ leafBit }

const leafBit = 1 << 31

// unit returns a leaf, which is no node's child, for an index outside the trie.
func (m charsMap) unit(index uint32) unit {
	if index >= m.word(0)/4 {
		return leafBit
	}
	return unit(m.word(1 + int(index)))
}

// maxRule is the most bytes of a rule's text that are followed, so that a damaged trie cannot loop for long.
const maxRule = 256

// rules yields the length and the replacement of each rule that text starts with, the shortest first.
func (m charsMap) rules(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		if m == "" {
			return
		}
		replacements, children := string(m[4+m.word(0):]), m.unit(0).offset()
		for i := 0; i < min(len(text), maxRule) && text[i] != 0; i++ {
			index := children ^ uint32(text[i])
			node := m.unit(index)
			if node.label() != uint32(text[i]) {
				return
			}
			if children = index ^ node.offset(); node.hasLeaf() {
				start := min(int(m.unit(children).value()), len(replacements))
				if replacement, _, _ := strings.Cut(replacements[start:], "\x00"); !yield(i+1, replacement) {
					return
				}
			}
		}
	}
}

// longest applies the longest rule that text starts with, as SentencePiece does. With none, the first character stays.
func (m charsMap) longest(text string) (replacement, rest string) {
	_, size := utf8.DecodeRuneInString(text)
	replacement, rest = text[:size], text[size:]
	for length, longer := range m.rules(text) {
		replacement, rest = longer, text[length:]
	}
	return replacement, rest
}

// shortest returns the replacement of the shortest rule that text starts with.
func (m charsMap) shortest(text string) (replacement string, found bool) {
	for _, replacement := range m.rules(text) {
		return replacement, true
	}
	return text, false
}

// maxWholeCluster is the most bytes in a grapheme cluster that byClusters replaces as a whole.
const maxWholeCluster = 5

// byClusters normalises as the library "tokenizers" does, which differs from SentencePiece on rare
// text. A short grapheme cluster is replaced whole by the shortest rule that it starts with, even if
// that loses an accent. Anything else is replaced character by character.
func (m charsMap) byClusters(text string) string {
	var normal strings.Builder
	normal.Grow(len(text))
	for state := -1; text != ""; {
		var cluster string
		if cluster, text, _, state = uniseg.FirstGraphemeClusterInString(text, state); len(cluster) <= maxWholeCluster {
			if replacement, found := m.shortest(cluster); found {
				normal.WriteString(replacement)
				continue
			}
		}
		for character := range strings.SplitSeq(cluster, "") {
			replacement, _ := m.shortest(character)
			normal.WriteString(replacement)
		}
	}
	return normal.String()
}

// without returns the rules that start with none of some characters.
func (m charsMap) without(characters string) charsMap {
	for _, r := range characters {
		if _, changes := m.shortest(string(r)); changes {
			m = m.withoutPrefix(string(r))
		}
	}
	return m
}

// withoutPrefix cuts a branch off the trie. Other rules may share the nodes on the way to it, so each of those
// first gets a copy of its children, in a new block at the end.
func (m charsMap) withoutPrefix(prefix string) charsMap {
	const block = 256
	units := make([]unit, (m.word(0)/4+block-1)/block*block)
	for i := range units {
		units[i] = m.unit(uint32(i))
	}
	node := uint32(0)
	for _, next := range []byte(prefix) {
		from, to := node^units[node].offset(), uint32(len(units))
		units = append(units, slices.Repeat([]unit{leafBit}, block)...)
		if units[node].hasLeaf() {
			units[to] = m.unit(from)
		}
		for b := uint32(1); b < block; b++ {
			if child := m.unit(from ^ b); child.label() == b {
				units[to^b] = child.withOffset(from ^ to ^ child.offset())
			}
		}
		units[node], node = units[node].withOffset(node^to), to^uint32(next)
	}
	units[node] = leafBit
	data := binary.LittleEndian.AppendUint32(nil, uint32(4*len(units)))
	for _, u := range units {
		data = binary.LittleEndian.AppendUint32(data, uint32(u))
	}
	return charsMap(data) + m[4+m.word(0):]
}

// withOffset needs one below 2²¹. The usual trie has about 2¹⁶ units.
func (u unit) withOffset(offset uint32) unit { return u&0x1ff | unit(offset<<10) }
