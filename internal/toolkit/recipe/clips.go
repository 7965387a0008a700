package recipe

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gorgoseq/gorgoseq/internal/engine/kernel"
	"github.com/gorgoseq/gorgoseq/internal/mel"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/augment"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/limits"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/listen"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/modelfile"
	"github.com/gorgoseq/gorgoseq/internal/toolkit/settings"
	"github.com/gorgoseq/gorgoseq/internal/xslices"
	"github.com/gorgoseq/gorgoseq/seq2seq"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/pkg/errors"
)

// clips are the sounds of a run's pairs. The run knows each by the hash of its samples, which takes the place of the pair's
// source. So what is held out, and whether a checkpoint fits, depend on the sounds and not on where their files lie.
type clips struct {
	sound  modelfile.Sound
	read   func(source string) ([]float32, error)
	byHash map[string]clip
	room   int // for more values of frames
	// language is the id that Whisper is taught for every clip.
	language int
}

type clip struct {
	source  string
	samples int
	frames  seq2seq.Frames // empty if there was no room
}

const (
	usualBins = 80
	// keptValues is 1 GiB, or nine hours. Further clips are read again for each epoch.
	keptValues = 1 << 28
)

// readClips returns the pairs with hashes for sources. dev and init may be nil.
func readClips(ctx context.Context, s settings.Settings, pairs, dev *text.Corpus, o Options) (c *clips, _, _ *text.Corpus, err error) {
	c = &clips{sound: modelfile.Sound{Bins: usualBins, Seconds: limits.Seconds}, read: o.ReadClip, byHash: map[string]clip{}, room: keptValues}
	if o.Init != nil && o.Init.Description.Sound != nil && o.Init.Description.Sound.Whisper != nil {
		c.sound = *o.Init.Description.Sound
	}
	switch {
	case c.read == nil:
		return nil, nil, nil, errors.New("the sources are sound: train with package speech, or set ReadClip")
	case s.Window > c.sound.Seconds:
		return nil, nil, nil, errors.Errorf("window is %d seconds, and the model to fine-tune hears at most %d", s.Window, c.sound.Seconds)
	}
	c.sound.Seconds = cmp.Or(s.Window, c.sound.Seconds)
	if pairs, err = c.add(ctx, pairs, TrainingPairs, o.Threads); err == nil && dev != nil {
		dev, err = c.add(ctx, dev, DevPairs, o.Threads)
	}
	if err == nil {
		err = c.checkLengths(pairs)
	}
	if err == nil && c.sound.Whisper == nil && s.Window == 0 {
		c.sound.Seconds = c.longest(o.Init)
	}
	return c, pairs, dev, err
}

// The names of the two sets, as the File of a [text.LineError] about a clip.
const TrainingPairs, DevPairs = "the training pairs", "the dev pairs"

func (c *clips) add(ctx context.Context, pairs *text.Corpus, name string, threads int) (*text.Corpus, error) {
	hashed := &text.Corpus{Skipped: pairs.Skipped}
	for examples := range slices.Chunk(slices.Collect(pairs.All()), clipsAtOnce) {
		read, hashes, failures := make([]clip, len(examples)), make([]string, len(examples)), make([]error, len(examples))
		kernel.Parallel(threads, len(examples), func(i int) { read[i], hashes[i], failures[i] = c.load(examples[i]) })
		for i, e := range examples {
			if failures[i] != nil {
				return nil, errors.WithStack(&text.LineError{File: name, Line: e.Line, Reason: failures[i].Error()})
			}
			e.Source, c.byHash[hashes[i]], c.room = hashes[i], read[i], c.room-len(read[i].frames.Values)
			if err := cmp.Or(errors.WithStack(ctx.Err()), hashed.Add(e)); err != nil {
				return nil, err
			}
		}
	}
	return hashed, nil
}

func (c *clips) load(e text.Example) (own clip, hash string, err error) {
	samples, err := c.read(e.Source)
	switch {
	case err != nil:
		return own, "", err
	case len(samples) == 0 || !xslices.AreFinite(samples):
		return own, "", errors.Errorf("%s has no samples, or one that is not finite", e.Source)
	case e.Features != "":
		return own, "", errors.New("a sound has no features")
	}
	if own = (clip{source: e.Source, samples: len(samples)}); c.fits(own) && c.room > 0 {
		own.frames = listen.Frames(&c.sound, samples)
	}
	return own, hashOf(samples), nil
}

func hashOf(samples []float32) string {
	hash := sha256.New()
	_ = binary.Write(hash, binary.LittleEndian, samples) // a hash takes all
	return fmt.Sprintf("%.16x", hash.Sum(nil))
}

func (c *clips) fits(own clip) bool { return own.samples <= c.sound.Seconds*mel.Rate }

// checkLengths refuses to leave out more than a few clips.
func (c *clips) checkLengths(pairs *text.Corpus) error {
	var long []string
	for e := range pairs.All() {
		if own := c.byHash[e.Source]; !c.fits(own) {
			long = append(long, own.source)
		}
	}
	if float64(len(long)) > mostSkipped*float64(pairs.Len()) {
		return errors.Errorf("%d of %d training clips, such as %s, are longer than the window of %d seconds: cut them shorter",
			len(long), pairs.Len(), long[0], c.sound.Seconds)
	}
	return nil
}

// longest is the seconds of the longest clip that a model will have been trained on, rounded up. A recording is
// later cut into clips of that length, since a model does badly on longer ones.
func (c *clips) longest(init *modelfile.Model) (seconds int) {
	if init != nil && init.Description.Sound != nil {
		seconds = init.Description.Sound.Seconds
	}
	for _, own := range c.byHash {
		if c.fits(own) {
			seconds = max(seconds, (own.samples+mel.Rate-1)/mel.Rate)
		}
	}
	return seconds
}

// frames returns those of a clip, which must not be changed.
func (c *clips) frames(hash string) (seq2seq.Frames, error) {
	own := c.byHash[hash]
	if own.frames.Width > 0 {
		return own.frames, nil
	}
	samples, err := c.read(own.source)
	if err == nil && hashOf(samples) != hash {
		err = errors.Errorf("%s has changed since the run began", own.source)
	}
	if err != nil {
		return seq2seq.Frames{}, err
	}
	return listen.Frames(&c.sound, samples), nil
}

// source returns what the network is trained on, with a share of it hidden.
func (c *clips) source(hash string, share float64, seed uint64) (seq2seq.Frames, error) {
	frames, err := c.frames(hash)
	if err != nil {
		return frames, err
	}
	source := listen.Source(&c.sound, frames)
	augment.SpecAugment(source.Values[:len(frames.Values)], source.Width, share, rand.New(rand.NewPCG(seed, 4)))
	return source, nil
}

// target returns the ids that a model is to write for a clip's text.
func (c *clips) target(m *modelfile.Model, line string, tokens []string) []int {
	if w := c.sound.Whisper; w != nil {
		return append(w.Opening(c.language, w.Translates), listen.TextIDs(m, line)...)
	}
	return m.Target.IDsOf(tokens)
}
