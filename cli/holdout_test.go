package cli

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/gorgoseq/gorgoseq/train"
	"github.com/gorgoseq/gorgoseq/translate"
)

func TestWithoutDevSourcesAreHeldOut(t *testing.T) {
	inFolder(t, "hundred.tsv", numbered(100, "w%d\tw %[1]d\n"), "variants.tsv", numbered(20, "w%d\tw %[1]d\nw%[1]d\tv %[1]d\n"), "one.tsv", "a\tA\n")
	for flags, parts := range map[string][]string{
		"--train hundred.tsv":                {"held out 10 of 100 pairs", "--hold-out 0", "a rough score", "90 training and 10 dev pairs", "dev loss"},
		"--train hundred.tsv --hold-out 0.3": {"70 training and 30 dev pairs"},
		"--train hundred.tsv --hold-out 0.5": {"--hold-out 0 trains on all\n"},
		"--train variants.tsv":               {"36 training and 4 dev pairs"},
		"--train hundred.tsv --hold-out 0":   {"training on every pair", "100 training and 0 dev pairs"},
		"--train one.tsv":                    {"too few sources", "1 training and 0 dev pairs"},
	} {
		wantParts(t, succeed(t, trainOn+flags, "").messages, parts...)
	}
	for _, flags := range []string{"--hold-out 1", "--hold-out 10", "--hold-out -0.1", "--hold-out NaN", "--hold-out 0.1 --dev one.tsv"} {
		if o := attempt(t, trainOn+"--train hundred.tsv "+flags, ""); o.status == 0 || !strings.Contains(o.messages, "--hold-out") {
			t.Errorf("%s: %+v", flags, o)
		}
	}
}

func TestOnlyTheDefaultShareIsCapped(t *testing.T) {
	inFolder(t, "many.tsv", numbered(30_000, "w%d\tw\n"))
	for share, want := range map[*float64]int{nil: 2000, new(0.1): 3000} {
		pairs, dev, err := dataFlags{Train: []string{"many.tsv"}, HoldOut: share}.read(t.Context(), translate.Settings{}, translate.TrainOptions{})
		if err != nil || dev.Len() != want || pairs.Len() != 30_000-want {
			t.Errorf("want %d dev pairs: %v, %v", want, pairs.notes, err)
		}
	}
}

func TestARunWithoutDevPairsShowsNoDevScore(t *testing.T) {
	inFolder(t)
	o := succeed(t, trainOn+"--train pairs.tsv --hold-out 0 --epochs 2 --dev-score wer --plot curves.svg --log log", "")
	wantParts(t, o.messages, "new has epoch 2")
	for _, shown := range []string{o.messages, succeed(t, "info --model new", "").out} {
		if strings.Contains(shown, "dev loss") || strings.Contains(shown, "dev wer") {
			t.Errorf("a dev score is shown in:\n%s", shown)
		}
	}
	if texts := strings.Join(svgTexts(t, "curves.svg"), "|"); strings.Contains(texts, "dev") {
		t.Errorf("the plot has %s", texts)
	}
	if log := read(t, "log"); strings.Count(log, `"dev_loss":null`) != 2 || strings.Count(log, `"dev_score":null`) != 3 {
		t.Errorf("the log has a dev score:\n%s", log)
	}
}

func TestAResumedRunHoldsOutWhatItDidBefore(t *testing.T) {
	command := strings.Replace(trainOn, "--force", "--train pairs.tsv --seed 7", 1)
	for _, began := range []string{"", "--hold-out 0 "} {
		inFolder(t, "pairs.tsv", numbered(30, "w%d\tw %[1]d\n"))
		succeed(t, command+began+"--epochs 2", "")
		want := read(t, "new")
		for _, path := range []string{"new", translate.CheckpointPath("new")} {
			if err := os.Remove(path); err != nil {
				t.Fatal(err)
			}
		}
		succeed(t, command+began, "")
		if wantParts(t, succeed(t, command+"--epochs 2 --resume", "").messages, "resumed"); read(t, "new") != want {
			t.Errorf("begun with %q, the resumed run gives another model", began)
		}
	}
}

// twoRanks is one end of a transport between two goroutines.
type twoRanks struct {
	train.Transport // its other methods are not called
	rank            int
	inbox           [2]chan []byte
}

func (r twoRanks) Rank() int { return r.rank }
func (twoRanks) Size() int   { return 2 }

func (r twoRanks) Gather(message []byte) ([][]byte, error) {
	r.inbox[1-r.rank] <- message
	messages := [][]byte{message, message}
	messages[1-r.rank] = <-r.inbox[r.rank]
	return messages, nil
}

func TestRanksAgreeThoughOnlyTheFirstSeesTheCheckpoint(t *testing.T) {
	inFolder(t)
	for flags, wantDev := range map[string]bool{"": true, "--hold-out 0": false} {
		succeed(t, trainOn+"--train pairs.tsv "+flags, "")
		inbox := [2]chan []byte{make(chan []byte, 1), make(chan []byte, 1)}
		var ranks sync.WaitGroup
		for rank, path := range []string{"new", "elsewhere"} {
			ranks.Go(func() {
				run := translate.TrainOptions{Path: path, Resume: true, Group: train.NewGroup(twoRanks{rank: rank, inbox: inbox})}
				_, dev, err := dataFlags{Train: []string{"pairs.tsv"}}.read(t.Context(), translate.Settings{}, run)
				if err != nil || (dev.Corpus != nil) != wantDev {
					t.Errorf("begun with %q, rank %d has the dev pairs %v: %v", flags, rank, dev.Corpus, err)
				}
			})
		}
		ranks.Wait()
	}
}
