package segment

import (
	"reflect"
	"slices"
	"testing"

	"github.com/gorgoseq/gorgoseq/text"
)

func TestASurveyListsTheEntitiesThatAModelSeesOften(t *testing.T) {
	corpus := func(plain int) []text.Example {
		return slices.Concat(
			slices.Repeat([]text.Example{{Source: "the dog &apos;s ball is red ."}}, fewestEntities),
			slices.Repeat([]text.Example{{Source: "salt &amp; pepper"}}, fewestEntities-1),
			slices.Repeat([]text.Example{{Source: "dogs"}}, plain))
	}
	for plain, want := range map[int][]string{0: {"&apos;"}, (fewestEntities + 1) * pairsPerEntity: nil} {
		if got := SurveyOf(slices.Values(corpus(plain))).Entities; !slices.Equal(got, want) {
			t.Errorf("among %d other pairs: got %q, want %q", plain, got, want)
		}
	}
}

func TestASurveySaysWhatAModelWasTrainedOn(t *testing.T) {
	for _, c := range []struct {
		source, target string
		want           Survey
	}{
		{"bonjour", "b ɔ̃ ʒ u ʁ", Survey{Sources: Words, Translation: true}},
		{"New York", "Нью-Йорк", Survey{Sources: Words, Translation: true}},
		{"The dog runs.", "Der Hund rennt.", Survey{Sources: Sentences, Translation: true}},
		{"the dog &apos;s ball is red .", "der ball des hundes ist rot .", Survey{Sources: Sentences, Translation: true}},
		{"The film was far too long and dull.", "bad", Survey{Sources: Sentences}},
		{"Write to help@example.org today.", "Write to somebody today.", Survey{Sources: Sentences}},
		{"It rained all day. The match was put off. All went home.", "No match.", Survey{Sources: Passages}},
		{"turn left four times", "left left left left", Survey{Sources: Sentences, Translation: true, Repeats: true}},
		{"to formal: give me the file", "Please send the file.", Survey{Sources: Sentences, Translation: true, Tasks: []string{"to formal:"}}},
	} {
		if got := SurveyOf(slices.Values(slices.Repeat([]text.Example{{Source: c.source, Target: c.target}}, 3))); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q gives %+v, want %+v", c.source, got, c.want)
		}
	}
}
