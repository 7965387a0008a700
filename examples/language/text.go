package main

import (
	"math/rand/v2"

	"github.com/gorgoseq/gorgoseq/nn"
)

// tales strings a few sentences together at random.
func tales(count int) []byte {
	random := rand.New(rand.NewPCG(1, 0))
	sentences := []string{
		"an otter swims in the river. ", "an eagle soars over the hills. ",
		"an ibis wades through the reeds. ", "an adder sleeps under the stones. ",
	}
	var text []byte
	for range count {
		text = append(text, sentences[random.IntN(len(sentences))]...)
	}
	return text
}

// windows is a train.Dataset. It cuts a text into as many streams as a batch has rows, and each stream
// into windows of one length. Example i is in stream i % streams, and so continues example i - streams.
type windows struct {
	text            []byte
	streams, length int
}

func (w windows) perStream() int { return (len(w.text) - 1) / w.streams / w.length }

func (w windows) Len() int { return w.streams * w.perStream() }

func (w windows) Lengths(int) (major, minor int) { return w.length, 0 }

// Feed gives "ids" [batch, length], and as "next" the character that follows each.
func (w windows) Feed(examples []int, _ int) (nn.Feed, error) {
	var ids, next []int
	for _, i := range examples {
		start := (i%w.streams*w.perStream() + i/w.streams) * w.length
		for at := start; at < start+w.length; at++ {
			ids, next = append(ids, int(w.text[at])), append(next, int(w.text[at+1]))
		}
	}
	return nn.Feed{"ids": nn.NewTensor(ids, len(examples), w.length), "next": nn.NewTensor(next, len(examples), w.length)}, nil
}
