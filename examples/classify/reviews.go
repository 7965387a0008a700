package main

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/gorgoseq/gorgoseq/nn"
)

var (
	classes    = []string{"negative", "positive"}
	adjectives = [][]string{{"bad", "dull", "awful", "cold"}, {"good", "great", "lovely", "warm"}} // by class
	subjects   = []string{"film", "book", "meal", "room", "show", "trip"}
	adverbs    = []string{"very", "really", "quite", "so"}
)

// vocabulary lists every word that a generated review can have.
func vocabulary() []string {
	return slices.Concat([]string{"the", "was", "not", "but"}, subjects, adverbs, adjectives[0], adjectives[1])
}

type review struct {
	text  string
	class int
}

// newReviews makes up reviews such as "the film was good but the book was not very good". The last
// clause decides the class and "not" reverses it, so a model must follow the order of the words.
func newReviews(r *rand.Rand, count int) []review {
	pick := func(words []string) string { return words[r.IntN(len(words))] }
	clause := func() review {
		class := r.IntN(2)
		words, adjective := []string{"the", pick(subjects), "was"}, pick(adjectives[class])
		if r.IntN(2) == 0 {
			words, class = append(words, "not"), 1-class
		}
		if r.IntN(2) == 0 {
			words = append(words, pick(adverbs))
		}
		return review{strings.Join(append(words, adjective), " "), class}
	}
	reviews := make([]review, count)
	for i := range reviews {
		reviews[i] = clause()
		if r.IntN(2) == 0 {
			reviews[i].text = clause().text + " but " + reviews[i].text
		}
	}
	return reviews
}

// feed pads a batch to its longest review. The words stay strings: the graph looks them up.
func feed(reviews []review) nn.Feed {
	var lengths, labels []int
	for _, r := range reviews {
		lengths, labels = append(lengths, len(strings.Fields(r.text))), append(labels, r.class)
	}
	batch, steps := len(reviews), slices.Max(lengths)
	words := make([]string, batch*steps)
	for i, r := range reviews {
		copy(words[i*steps:], strings.Fields(r.text))
	}
	return nn.Feed{
		"words":   nn.NewTensor(words, batch, steps),
		"lengths": nn.NewTensor(lengths, batch),
		"labels":  nn.NewTensor(labels, batch),
	}
}
