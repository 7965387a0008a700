package audio

import (
	"github.com/gorgoseq/gorgoseq/internal/mel"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/pkg/errors"
)

// LogMel returns the log-mel frames of samples at [Rate], as Whisper defines them: [frames, bins], with a frame of 25 ms for
// every whole 10 ms. bins is from 1 to 128, and usually 80. Speech gives values between about -1 and 1.5.
func LogMel(samples []float32, bins int) ([]float32, error) {
	if bins < 1 || bins > mel.MaxBins {
		return nil, errors.Errorf("bins must be from 1 to %d, not %d", mel.MaxBins, bins)
	}
	if !xslices.AreFinite(samples) {
		return nil, errors.New("a sample is not finite")
	}
	return mel.Log(samples, bins), nil
}
