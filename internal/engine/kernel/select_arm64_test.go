//go:build !purego

package kernel

import (
	"testing"

	"golang.org/x/sys/cpu"
)

func TestSquaresAreChosenOnlyWhereTheyPay(t *testing.T) {
	actual := cpu.ARM64
	defer func() { cpu.ARM64 = actual }()
	for name, core := range map[string]struct {
		dot, i8mm, sve bool
		want           string
	}{
		"Graviton 3": {true, true, true, "i8mm"}, "Apple M4": {true, true, false, "sdot"},
		"Graviton 2": {true, false, false, "sdot"}, "A64FX": {false, false, true, "neon"},
	} {
		cpu.ARM64.HasASIMDDP, cpu.ARM64.HasI8MM, cpu.ARM64.HasSVE = core.dot, core.i8mm, core.sve
		if got := nativeInt8Routines()[0].name; got != core.want {
			t.Errorf("%s: %s comes first, want %s", name, got, core.want)
		}
		if got, want := len(nativePairRoutines()) > 0, core.want == "i8mm" && hasBFMMLA(); got != want {
			t.Errorf("%s: having bfloat16 is %t", name, got)
		}
	}
}

func TestUnmeasuredBF16IsNoDefault(t *testing.T) {
	if HasBF16() || OffersBF16() != (squaresPay() && hasBFMMLA()) {
		t.Errorf("HasBF16 is %t, and OffersBF16 %t", HasBF16(), OffersBF16())
	}
}
