package audio

import "math"

// The codes by which a WAV header names the encodings that we read.
const wavInteger, wavFloat, wavALaw, wavMuLaw = 1, 3, 6, 7

type wavEncoding struct {
	code  uint16
	width int // in bytes
}

// wavEncodings has the functions that read one sample.
var wavEncodings = map[wavEncoding]func([]byte) float32{
	{wavInteger, 1}: func(b []byte) float32 { return float32(int(b[0])-128) / (1 << 7) },
	{wavInteger, 2}: func(b []byte) float32 { return float32(int16(little.Uint16(b))) / (1 << 15) },
	{wavInteger, 3}: func(b []byte) float32 { return float32(int32(int8(b[2]))<<16|int32(little.Uint16(b))) / (1 << 23) },
	{wavInteger, 4}: func(b []byte) float32 { return float32(int32(little.Uint32(b))) / (1 << 31) },
	{wavFloat, 4}:   func(b []byte) float32 { return math.Float32frombits(little.Uint32(b)) },
	{wavFloat, 8}:   func(b []byte) float32 { return float32(math.Float64frombits(little.Uint64(b))) },
	{wavALaw, 1}:    aLaw,
	{wavMuLaw, 1}:   muLaw,
}

var wavCodecNames = map[uint16]string{0x02: "ADPCM", 0x11: "ADPCM", 0x31: "GSM", 0x45: "G.726", 0x50: "MP2", 0x55: "MP3", 0x28f: "G.722"}

// aLaw and muLaw expand the bytes of G.711, which have a sign, three bits of exponent and four of mantissa.
func aLaw(b []byte) float32 {
	code := b[0] ^ 0x55
	value := int(code&15)<<4 + 8
	if exponent := code >> 4 & 7; exponent > 0 {
		value = (value + 0x100) << (exponent - 1)
	}
	if code&0x80 == 0 {
		value = -value
	}
	return float32(value) / (1 << 15)
}

func muLaw(b []byte) float32 {
	const bias = 0x84
	code := ^b[0]
	value := (int(code&15)<<3+bias)<<(code>>4&7) - bias
	if code&0x80 != 0 {
		value = -value
	}
	return float32(value) / (1 << 15)
}
