package tokenizers

import "unicode/utf8"

// characterBPE is the model of NLLB and M2M100: byte-pair encoding over characters.
type characterBPE struct {
	merger
	ids map[string]int // of the merger's tokens
}

// newPieceBPE is SentencePiece's: any two tokens merge that spell a piece, and the earliest piece comes first.
func newPieceBPE(pieces []string) characterBPE {
	ids := idsOf(pieces)
	return characterBPE{merger{pieces, func(left, right int32) (rank, result int32, merges bool) {
		id, merges := ids[pieces[left]+pieces[right]]
		return int32(id), int32(id), merges
	}}, ids}
}

// cut appends the tokens of a text. A run of unknown characters is one token.
func (b characterBPE) cut(tokens []string, text string) []string {
	var known []int32
	unknown := 0 // bytes since the last known character
	for at, r := range text {
		id, isKnown := b.ids[text[at:at+utf8.RuneLen(r)]]
		if !isKnown {
			tokens, known, unknown = b.apply(tokens, known), nil, unknown+utf8.RuneLen(r)
			continue
		}
		if unknown > 0 {
			tokens = append(tokens, text[at-unknown:at])
		}
		known, unknown = append(known, int32(id)), 0
	}
	if unknown > 0 {
		return append(tokens, text[len(text)-unknown:])
	}
	return b.apply(tokens, known)
}
