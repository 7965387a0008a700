package tokenizers

import (
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// pieceModel undoes [folder.readPieceModel]. Its ids mean nothing, because a vocabulary's file numbers the pieces.
func (d definition) pieceModel() (model []byte) {
	add := func(text string, score float64, kind uint64) {
		piece := protowire.AppendTag(appendText(nil, pieceText, text), pieceScore, protowire.Fixed32Type)
		piece = protowire.AppendFixed32(piece, math.Float32bits(float32(score)))
		model = appendText(model, modelPieces, string(appendNumber(piece, pieceKind, kind)))
	}
	add(d.tokens[d.Unknown], 0, unknownPiece)
	for i, piece := range d.pieces {
		if !strings.ContainsAny(piece, d.Symbols) { // a symbol is always a token by itself
			add(piece, d.scores[i], normalPiece)
		}
	}
	least := slices.Min(d.scores)
	for _, symbol := range d.Symbols {
		add(string(symbol), least, normalPiece)
	}
	trainer := appendNumber(nil, trainerModelType, unigramModelType)
	if d.PiecesMerge {
		trainer = appendNumber(nil, trainerModelType, bpeModelType)
	}
	if d.ByteFallback {
		trainer = appendNumber(trainer, trainerByteFallback, 1)
		for b := range 256 {
			add(byteToken(byte(b)), 0, bytePiece)
		}
	}
	model = appendText(model, modelTrainer, string(trainer))
	return appendText(model, modelNormalizer, string(appendText(nil, normalizerCharsMap, string(d.charsMap.without(d.Symbols)))))
}

func appendText(message []byte, number protowire.Number, text string) []byte {
	return protowire.AppendString(protowire.AppendTag(message, number, protowire.BytesType), text)
}

func appendNumber(message []byte, number protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(message, number, protowire.VarintType), value)
}
