package text

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// paradigms has three examples for each source, of which the last is in capitals.
func paradigms(t *testing.T, sources int, backwards bool) *Corpus {
	var rows []Example
	for _, format := range []string{"w%d", "w%d", "W%d"} {
		for i := range sources {
			rows = append(rows, Example{Source: fmt.Sprintf(format, i), Target: fmt.Sprint(len(rows)), Features: "V"})
		}
	}
	if backwards {
		slices.Reverse(rows)
	}
	c := new(Corpus)
	for _, e := range rows {
		if err := c.Add(e); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func sourceSet(c *Corpus) map[string]bool {
	set := map[string]bool{}
	for e := range c.All() {
		set[strings.ToLower(e.Source)] = true
	}
	return set
}

func TestHoldOutTakesWholeSources(t *testing.T) {
	for _, test := range []struct {
		sources     int
		share       float64
		limit, want int
	}{
		{100, 0.1, 1000, 10}, {100, 0.29, 1000, 29}, {100, 0.5, 10, 4}, {100, 0.5, 9, 3}, {100, 0.5, 0, 0},
		{9, 0.1, 1000, 0}, {100, 0, 1000, 0}, {100, -1, 1000, 0}, {5, 1, 1000, 4}, {1, 1, 1000, 0}, {0, 0.5, 1000, 0},
	} {
		all := paradigms(t, test.sources, false)
		rest, held := all.HoldOut(test.share, test.limit, 1)
		if held.Len() != 3*test.want || len(sourceSet(held)) != test.want || len(sourceSet(rest)) != test.sources-test.want {
			t.Errorf("%+v: %d examples of %d sources are held, and %d sources stay", test, held.Len(), len(sourceSet(held)), len(sourceSet(rest)))
		}
		both := slices.AppendSeq(slices.Collect(rest.All()), held.All())
		slices.SortFunc(both, func(a, b Example) int { return a.Line - b.Line })
		if !slices.Equal(both, slices.Collect(all.All())) {
			t.Errorf("%+v: the parts are not the whole", test)
		}
	}
}

func TestHoldOutFollowsTheSeedAndNotTheOrder(t *testing.T) {
	held := func(backwards bool, seed uint64) []string {
		_, part := paradigms(t, 30, backwards).HoldOut(0.1, 1000, seed)
		return slices.Sorted(maps.Keys(sourceSet(part)))
	}
	// A change of this choice would keep stored checkpoints from resuming.
	want := []string{"w10", "w19", "w20"}
	if !slices.Equal(held(false, 1), want) || !slices.Equal(held(true, 1), want) || slices.Equal(held(false, 2), want) {
		t.Errorf("got %q, %q backwards and %q with another seed", held(false, 1), held(true, 1), held(false, 2))
	}
}
