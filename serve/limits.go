package serve

import (
	"cmp"
	"math"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

// Limits bound what clients may ask of a [Handler]. A zero field has its default.
type Limits struct {
	// MaxBody is the most bytes in a request's body, unless it brings a recording; 1 MiB by default.
	MaxBody int
	// MaxInputs is the most inputs in a request; by default 256, or MaxQueue if that is less.
	MaxInputs int
	// MaxBeam is the widest beam, and the most samples of an input; 64 by default.
	MaxBeam int
	// MaxQueue is the most inputs that have been accepted and not yet answered; 1,024 by default. An input
	// counts once more for each 512 bytes, and a request at most MaxInputs times. Requests of one short input
	// have a quarter as many places again. A recording counts 8 times for each 30 seconds, and at most 64 times.
	MaxQueue int
	// ClientTimeout is the time that a client has to send each MiB of its body, and again to read the answer or each
	// event of a stream; 30 seconds by default.
	ClientTimeout time.Duration
	// Workers is the most batches that are searched side by side; by default one for each core.
	Workers int
	// RequestTimeout is the time that a request may take to translate, or to transcribe each 30 seconds; 2 minutes by default.
	RequestTimeout time.Duration
	// MaxHeld is the most bytes in all the bodies together, beyond the first 8 KiB of each, and again in
	// the translated files that wait to be downloaded. By default it is 64 MiB, or 4 times MaxBody if that is more.
	MaxHeld int
	// MaxConnections is the most that a [Handler.Server] keeps open; by default 4,096, or 4 times MaxQueue if that is more.
	MaxConnections int
	// MaxUpload is the most bytes in a body that brings a recording; 64 MiB by default. All such bodies
	// together may take 4 times as many, or MaxHeld if that is more.
	MaxUpload int
	// MaxSound is the longest recording; 2 hours by default.
	MaxSound time.Duration
}

// maxAnswerNumbers bounds the memory of one answer, in which alignments grow with the square of a text's length.
const maxAnswerNumbers = 1 << 23

// resolve fills in the defaults, and checks the limits.
func (l Limits) resolve() (Limits, error) {
	if min(l.MaxBody, l.MaxInputs, l.MaxBeam, l.MaxQueue, l.Workers, l.MaxHeld, l.MaxConnections, l.MaxUpload) < 0 ||
		min(l.ClientTimeout, l.RequestTimeout, l.MaxSound) < 0 {
		return l, errors.Errorf("a limit cannot be negative: %+v", l)
	}
	const ample = math.MaxInt / 8 // keeps a limit that stands for "none" from overflowing
	l.MaxBody, l.MaxBeam, l.MaxQueue = min(cmp.Or(l.MaxBody, 1<<20), ample), cmp.Or(l.MaxBeam, 64), min(cmp.Or(l.MaxQueue, 1024), ample)
	l.MaxInputs = cmp.Or(l.MaxInputs, min(256, l.MaxQueue))
	l.MaxHeld, l.MaxConnections = cmp.Or(l.MaxHeld, max(64<<20, 4*l.MaxBody)), cmp.Or(l.MaxConnections, max(4096, 4*l.MaxQueue))
	l.ClientTimeout, l.RequestTimeout = cmp.Or(l.ClientTimeout, 30*time.Second), cmp.Or(l.RequestTimeout, 2*time.Minute)
	l.MaxUpload, l.MaxSound = min(cmp.Or(l.MaxUpload, 64<<20), ample), cmp.Or(l.MaxSound, 2*time.Hour)
	if l.MaxBody > l.MaxHeld {
		return l, errors.Errorf("a body of %d bytes would never fit the %d for all bodies", l.MaxBody, l.MaxHeld)
	}
	if l.MaxInputs > l.MaxQueue {
		return l, errors.Errorf("a request of %d inputs would never fit a queue of %d", l.MaxInputs, l.MaxQueue)
	}
	return l, nil
}

func (l Limits) checkCount(inputs int) error {
	if inputs > l.MaxInputs {
		return refuse(http.StatusRequestEntityTooLarge, "the request has %d inputs, and this server's limit is %d", inputs, l.MaxInputs)
	}
	return nil
}

// checkOptions refuses what no model accepts, and a search that is too wide for this server.
func (l Limits) checkOptions(o translate.Options) error {
	switch {
	case o.Beam < 1 || o.NBest < 1:
		return errors.New("beam and nbest must be at least 1")
	case o.NBest > l.MaxBeam:
		return errors.Errorf("nbest is %d, and this server's limit is %d", o.NBest, l.MaxBeam)
	case o.Beam > l.MaxBeam:
		return errors.Errorf("beam is %d, and this server's limit is %d", o.Beam, l.MaxBeam)
	}
	return o.Check()
}

// checkAnswerSize estimates an answer before any work is done, by taking each character for a token.
// A hypothesis has a score for each token and, with alignments, a weight for each token of the source too.
func checkAnswerSize(inputs []translate.Input, o translate.Options) error {
	var numbers int64
	least := 0
	override(&least, o.MinLength)
	for _, input := range inputs {
		source := min(length(input), translate.MaxTokens)
		output := cmp.Or(o.MaxLength, min(source+least+utf8.RuneCountInString(input.Prefix), translate.MaxTokens))
		if !o.Alignments {
			source = 0
		}
		laterSentences := max(length(input)-translate.MaxTokens, 0) // a long input gets no larger an alignment
		numbers += int64(o.NBest) * int64(output*(source+1)+laterSentences)
	}
	if numbers > maxAnswerNumbers {
		return refuse(http.StatusRequestEntityTooLarge, "the answer could have %d numbers, and the limit is %d: "+
			"send fewer inputs, ask for a lower nbest, or set alignments to false", numbers, maxAnswerNumbers)
	}
	return nil
}

// length is an input's size in characters.
func length(input translate.Input) int {
	return utf8.RuneCountInString(input.Text) + utf8.RuneCountInString(input.Features)
}
