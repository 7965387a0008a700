package cli

import (
	"testing"
)

func TestScore(t *testing.T) {
	const lines = "the cat sat on the mat\n\na b c d\nx\n"
	inFolder(t, "ref", lines, "other", "a dog\n\na b c e\ny\n", "ref.tsv", "word\tphones\nab\tB A\nc\tC\n")
	for _, c := range []struct{ command, input, want string }{
		{"--metric bleu --reference ref ref", "", "100.00"},
		{"--metric chrf --ref ref -", lines, "100.00"},
		{"--metric exact --ref ref", lines, "100.00"},
		{"--metric wer --ref ref --ref other", "a dog\n\na b c d\nz\n", "33.33"},
		{"--metric edit --ref ref", lines, "0.00"},
		{"--metric bleu --ref ref", "\n\n\n\n", "0.00"},
		{"--metric chrf --ref ref", "\n\n\n\n", "0.00"},
		{"--metric exact --ref ref", "a dog\n\na b c d\nz\n", "33.33"},
		{"--metric exact --ref ref --ref other", "a dog\n\na b c d\nz\n", "66.67"},
		{"--metric edit --ref ref.tsv --header --columns -,target", "B B\nC\n", "33.33"},
	} {
		if got := succeed(t, "score "+c.command, c.input).out; got != c.want+"\n" {
			t.Errorf("score %s of %q is %q, want %s", c.command, c.input, got, c.want)
		}
	}
}
