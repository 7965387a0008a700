package audio

import "testing"

func TestChannelsAreMixed(t *testing.T) {
	for name, c := range map[string]struct {
		gains []float32
		want  float32
	}{
		"equal":           {[]float32{1, 1}, 1},
		"one is silent":   {[]float32{0, 1}, 0.5},
		"opposite":        {[]float32{1, -1}, 1},
		"nearly opposite": {[]float32{1, -0.8}, 0.9},
		"six":             {[]float32{1, 2, 0, 0, 0, 0}, 0.5},
	} {
		var samples, want []float32
		for _, x := range sweep(Rate) {
			for _, gain := range c.gains {
				samples = append(samples, gain*x)
			}
			want = append(want, c.want*x)
		}
		if ratio := signalToNoise(mustDecode(t, floatWAV(Rate, len(c.gains), samples)), want); !(ratio > 100) {
			t.Errorf("%s: the signal-to-noise ratio is %.1f dB", name, ratio)
		}
	}
}

func TestOppositeOffsetsAreNotOppositePhase(t *testing.T) {
	var samples, want []float32
	for _, x := range sweep(Rate) {
		samples, want = append(samples, x/100+0.1, x/100-0.1), append(want, x/100)
	}
	if ratio := signalToNoise(mustDecode(t, floatWAV(Rate, 2, samples)), want); !(ratio > 80) {
		t.Errorf("the signal-to-noise ratio is %.1f dB", ratio)
	}
}
