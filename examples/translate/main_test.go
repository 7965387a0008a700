package main

import (
	"fmt"
	"log"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestNumberWords(t *testing.T) {
	for n, want := range map[int][2]string{
		0:       {"zero", "null"},
		1:       {"one", "eins"},
		17:      {"seventeen", "siebzehn"},
		21:      {"twenty one", "ein und zwanzig"},
		30:      {"thirty", "dreißig"},
		101:     {"one hundred one", "ein hundert eins"},
		111:     {"one hundred eleven", "ein hundert elf"},
		1000:    {"one thousand", "ein tausend"},
		101_001: {"one hundred one thousand one", "ein hundert ein tausend eins"},
		999_967: {
			"nine hundred ninety nine thousand nine hundred sixty seven",
			"neun hundert neun und neunzig tausend neun hundert sieben und sechzig",
		},
	} {
		if got := [2]string{english(n), german(n)}; got != want {
			t.Errorf("%d is %q, want %q", n, got, want)
		}
	}
}

func TestNumbersAreDistinctAndInRange(t *testing.T) {
	numbers := slices.Compact(slices.Sorted(slices.Values(distinctNumbers(5000))))
	if len(numbers) != 5000 || numbers[0] < 0 || numbers[4999] > 999_999 {
		t.Errorf("%d distinct numbers, from %d to %d", len(numbers), numbers[0], numbers[len(numbers)-1])
	}
}

func TestShortRun(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), log.New(&out, "", 0), lesson{pairs: 320, heldOut: 20, epochs: 3}); err != nil {
		t.Fatal(err)
	}
	if !regexp.MustCompile(`\nheld-out accuracy: [0-9.]+%\n$`).MatchString(out.String()) {
		t.Errorf("the last line is not the accuracy:\n%s", &out)
	}
	loss := func(epoch int) (value float64) {
		_, rest, _ := strings.Cut(out.String(), fmt.Sprintf("epoch %d: loss ", epoch))
		if _, err := fmt.Sscanf(rest, "%f", &value); err != nil {
			t.Fatalf("no loss for epoch %d:\n%s", epoch, &out)
		}
		return value
	}
	if loss(3) >= loss(1) {
		t.Errorf("the loss did not fall:\n%s", &out)
	}
}
