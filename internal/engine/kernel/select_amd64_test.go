//go:build !purego

package kernel

import (
	"os"
	"regexp"
	"testing"

	"golang.org/x/sys/cpu"
)

func TestAVXVNNIIsChosenWithoutAVX512(t *testing.T) {
	actual := cpu.X86
	defer func() { cpu.X86 = actual }()
	cpu.X86.HasAVX2, cpu.X86.HasFMA, cpu.X86.HasAVX512F = true, true, false
	for has, want := range map[bool]string{true: "avxvnni", false: "avx2"} {
		if cpu.X86.HasAVXVNNI = has; nativeInt8Routines()[0].name != want {
			t.Errorf("%s comes first, want %s", nativeInt8Routines()[0].name, want)
		}
	}
}

// A processor that has both would run the encoding of AVX-512 without complaint.
func TestAVXVNNIIsNotLeftToTheAssembler(t *testing.T) {
	text, err := os.ReadFile("avxvnni_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	if line := regexp.MustCompile(`(?m)^\tVPDPBUSD.*|^// Requires:.*AVX512.*`).Find(text); line != nil {
		t.Errorf("%q needs AVX-512", line)
	}
}

func TestVectorsGainFromBF16OnlyOnAZen(t *testing.T) {
	for _, r := range nativePairRoutines() {
		if r.matrixTiles == nil && (r.gain != noGain) != isZen(signature()) {
			t.Errorf("%s has the gain %d on the processor %x", r.name, r.gain, signature())
		}
	}
}

func TestOnlyTheFirstZenSplitsVectors(t *testing.T) {
	for name, test := range map[string]struct {
		signature uint32
		want      bool
	}{
		"EPYC 7001": {0x800f12, true}, "Ryzen 2000": {0x800f82, true}, "Ryzen 3400G": {0x810f81, true},
		"EPYC 7002": {0x830f10, false}, "EPYC 7003": {0xa00f11, false}, "Haswell": {0x306c3, false},
	} {
		if got := splitsVectors(test.signature); got != test.want {
			t.Errorf("%s: %t", name, got)
		}
	}
}

func TestOnlyAMDIsZen(t *testing.T) {
	const genoa, turin, cooperLake, emeraldRapids = 0xa10f11, 0xb00f21, 0x5065b, 0xc06f2
	if !isZen(genoa) || !isZen(turin) || isZen(cooperLake) || isZen(emeraldRapids) {
		t.Error(isZen(genoa), isZen(turin), isZen(cooperLake), isZen(emeraldRapids))
	}
}
