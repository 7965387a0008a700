package tokenizers

import (
	"cmp"
	"io/fs"
	"math"
	"slices"

	"github.com/pkg/errors"
	"google.golang.org/protobuf/encoding/protowire"
)

// pieceModel is a .model or .spm file: the message ModelProto of sentencepiece_model.proto.
type pieceModel struct {
	pieces       []modelPiece
	charsMap     charsMap
	byteFallback bool
	modelType    uint64
	// spacing names an option on white space that is not at its default, if any is not.
	spacing string
}

type modelPiece struct {
	text  string
	score float64
	kind  uint64
}

// The kinds of piece that matter here.
const (
	normalPiece  = 1
	unknownPiece = 2
	controlPiece = 3
	userPiece    = 4
	bytePiece    = 6
)

// The numbers of the fields, by the message that has them.
const (
	modelPieces, modelTrainer, modelNormalizer, modelDenormalizer = 1, 2, 3, 5
	pieceText, pieceScore, pieceKind                              = 1, 2, 3
	trainerModelType, trainerSpaceAsSuffix, trainerByteFallback   = 3, 24, 35
	normalizerCharsMap                                            = 2
)

const unigramModelType, bpeModelType = 1, 2

// spacingOptions are the normaliser's fields that are true by default.
var spacingOptions = map[protowire.Number]string{3: "add_dummy_prefix", 4: "remove_extra_whitespaces", 5: "escape_whitespaces"}

// readPieceModel refuses a model that has none of some types.
func (f *folder) readPieceModel(name string, types ...uint64) (m pieceModel, err error) {
	m.modelType = unigramModelType
	data, err := fs.ReadFile(f.files, name)
	if err != nil {
		return m, errors.WithStack(err)
	}
	err = eachField(data, func(outer field) error {
		switch outer.number {
		case modelPieces:
			m.pieces = append(m.pieces, modelPiece{kind: normalPiece})
			return eachField(outer.bytes, m.pieces[len(m.pieces)-1].set)
		case modelTrainer:
			return eachField(outer.bytes, m.setTrainer)
		case modelNormalizer:
			return eachField(outer.bytes, m.setNormalizer)
		case modelDenormalizer:
			return eachField(outer.bytes, checkDenormalizer)
		}
		return nil
	})
	if len(m.pieces) == 0 {
		err = cmp.Or(err, errNotPieceModel)
	}
	if !slices.Contains(types, m.modelType) {
		err = cmp.Or(err, errors.New("a model_type other than unigram is not supported here"))
	}
	return m, errors.Wrap(err, name)
}

var errNotPieceModel = errors.New("it is cut short, or is not a SentencePiece model")

func (p *modelPiece) set(f field) error {
	switch f.number {
	case pieceText:
		p.text = string(f.bytes)
	case pieceScore:
		p.score = float64(math.Float32frombits(uint32(f.value)))
	case pieceKind:
		p.kind = f.value
	}
	return nil
}

func (m *pieceModel) setTrainer(f field) error {
	switch {
	case f.number == trainerModelType:
		m.modelType = f.value
	case f.number == trainerSpaceAsSuffix && f.value != 0:
		return errors.New("treat_whitespace_as_suffix is not supported")
	case f.number == trainerByteFallback:
		m.byteFallback = f.value != 0
	}
	return nil
}

func (m *pieceModel) setNormalizer(f field) error {
	if f.number == normalizerCharsMap {
		m.charsMap = charsMap(f.bytes)
	} else if option, ok := spacingOptions[f.number]; ok && f.value == 0 {
		m.spacing = option + " = false"
	}
	return nil
}

func checkDenormalizer(f field) error {
	if f.number == normalizerCharsMap && len(f.bytes) > 0 {
		return errors.New("a denormalizer is not supported")
	}
	return nil
}

// field is one field of a protocol buffer. A text or a message has bytes, and a number has a value.
type field struct {
	number protowire.Number
	bytes  []byte
	value  uint64
}

func eachField(message []byte, visit func(field) error) error {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return errNotPieceModel
		}
		_, _, tagSize := protowire.ConsumeTag(message)
		f, content := field{number: number}, message[tagSize:size]
		switch kind {
		case protowire.BytesType:
			f.bytes, _ = protowire.ConsumeBytes(content)
		case protowire.VarintType:
			f.value, _ = protowire.ConsumeVarint(content)
		case protowire.Fixed32Type:
			bits, _ := protowire.ConsumeFixed32(content)
			f.value = uint64(bits)
		}
		if err := visit(f); err != nil {
			return err
		}
		message = message[size:]
	}
	return nil
}
