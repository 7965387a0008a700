package cli

import (
	"cmp"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/gorgoseq/gorgoseq/internal/engine/tensorfile"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/train"
	"github.com/gorgoseq/gorgoseq/translate"
)

// wantRefused checks that a command fails in one line, and makes or changes no file.
func wantRefused(t *testing.T, command string, parts ...string) {
	t.Helper()
	files := func() (all string) {
		entries, _ := os.ReadDir(".")
		for _, entry := range entries {
			content, _ := os.ReadFile(entry.Name())
			all += entry.Name() + string(content)
		}
		return all
	}
	before := files()
	o := attempt(t, command, "ab\n")
	if wantParts(t, o.messages, parts...); o.status == 0 || strings.Count(o.messages, "\n") != 1 || files() != before {
		t.Errorf("gorgoseq %s: changed a file, or gave %+v", command, o)
	}
}

func TestALogOrAPlotReplacesNoModelAndNoOtherFile(t *testing.T) {
	model := read(t, testdata+"/format1.safetensors")
	inFolder(t, "model.svg", model, "notes", "keep", "paper.pdf", "%PDF-1.4", "logo.svg", "<svg/>", "search.svg", "beam = 2")
	for command, reason := range map[string]string{
		trainTiny + "--log model":                                       "model is a model",
		trainTiny + "--log model --force":                               "model is a model",
		trainTiny + "--log model --resume":                              "model is a model",
		trainTiny + "--plot model.svg --force":                          "model.svg is a model",
		trainTiny + "--log notes":                                       "notes exists",
		trainTiny + "--log notes --resume":                              "notes exists",
		trainTiny + "--plot paper.pdf":                                  "paper.pdf exists",
		trainTiny + "--log ./new.checkpoint":                            "named twice",
		"translate --model model --plot model.svg":                      "model.svg is a model",
		"translate --model model --plot logo.svg":                       "logo.svg exists",
		"translate --model model --config search.svg --plot search.svg": "named twice",
	} {
		wantRefused(t, command, reason)
	}
	if succeed(t, trainTiny+"--log notes --force", ""); strings.Contains(read(t, "notes"), "keep") {
		t.Error("--force did not start the log afresh")
	}
}

func TestAnEarlierLogIsContinuedAndAnEarlierPlotIsRedrawn(t *testing.T) {
	inFolder(t)
	for kind := range plotMarks {
		for _, model := range []string{"first", "second"} {
			succeed(t, trainTiny+"--log log --plot curves."+kind+" --model "+model+kind, "")
		}
	}
	if runs := strings.Count(read(t, "log"), logMark); runs != 2*len(plotMarks) {
		t.Errorf("the log has %d runs", runs)
	}
	for range 2 {
		succeed(t, "translate --model model --plot map.svg", "ab\n")
	}
}

func TestALinkToAFileThatDoesNotExistYetIsFollowed(t *testing.T) {
	inFolder(t)
	for link, target := range map[string]string{"new": "here/hop", "here": ".", "hop": "made", "small": "made8", "log": "other", "cycle": "cycle"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	wantRefused(t, trainTiny+"--log made", "named twice")
	wantRefused(t, trainTiny+"--model here/other --log log", "named twice")
	wantRefused(t, trainTiny+"--model cycle", "cannot write cycle")
	succeed(t, trainTiny, "")
	succeed(t, "quantize --model made --out small", "")
	for link, file := range map[string]string{"new": "made", "small": "made8"} {
		if _, err := os.Readlink(link); err != nil || !tensorfile.Holds(file) {
			t.Errorf("%s is no longer a link, or %s is no model: %v", link, file, err)
		}
	}
}

func TestNoCommandWritesWhereAnotherIsWriting(t *testing.T) {
	inFolder(t)
	unlock, err := tensorfile.Lock("new")
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	wantRefused(t, trainTiny+"--force --log log", "new is being written")
	wantRefused(t, "quantize --model model --out ./new --force", "new is being written")
}

func TestARefusalSaysWhichFlagLiftsIt(t *testing.T) {
	inFolder(t, "left.checkpoint", "")
	wantRefused(t, trainTiny+"--model left", "left.checkpoint exists: add --force to replace it, or --resume")
	wantRefused(t, trainTiny+"--model model --resume", "model is from another run: add --force")
}

func TestARunThatStartsAgainSaysWhatItSaves(t *testing.T) {
	inFolder(t)
	const command = trainTiny + "--cool-down 0 "
	succeed(t, command+"--epochs 3", "")
	if err := os.Remove("new.checkpoint"); err != nil {
		t.Fatal(err)
	}
	wantParts(t, succeed(t, command+"--epochs 3 --resume", "").messages, "new has epoch 3")
	messages := succeed(t, command+"--epochs 4 --resume", "").messages
	if wantParts(t, messages, "new has had 3 epochs"); strings.Count(messages, "saved") != 2 {
		t.Errorf("want epochs 3 and 4 saved:\n%s", messages)
	}
}

func TestABestEpochWhoseSaveIsPutOffIsNotCalledSaved(t *testing.T) {
	var messages strings.Builder
	p := progress{console: console{messages: &messages}, command: &runFlags{}}
	if err := p.epoch(translate.EpochReport{Epochs: []translate.Epoch{{Number: 11}}, BestEpoch: 11}); err != nil {
		t.Fatal(err)
	}
	if line := messages.String(); !strings.HasSuffix(line, " s, best so far\n") {
		t.Errorf("the epoch's line is %q", line)
	}
}

func TestEveryRankGetsTheFinishedModelThatOnlyTheFirstSees(t *testing.T) {
	inFolder(t)
	succeed(t, trainTiny, "")
	pairs, readErr := text.ReadPairs(t.Context(), "pairs.tsv", text.Format{})
	stored, loadErr := translate.Load("new")
	if err := cmp.Or(readErr, loadErr, os.Remove("new.checkpoint")); err != nil {
		t.Fatal(err)
	}
	want, inbox := read(t, "new"), [2]chan []byte{make(chan []byte, 1), make(chan []byte, 1)}
	var ranks sync.WaitGroup
	for rank, path := range []string{"new", "elsewhere"} {
		ranks.Go(func() {
			run := translate.TrainOptions{Path: path, Resume: true, Group: train.NewGroup(twoRanks{rank: rank, inbox: inbox})}
			model, err := translate.Train(t.Context(), stored.Info().Settings, pairs, pairs, run)
			var got strings.Builder
			if err = cmp.Or(err, model.Write(&got)); err != nil || got.String() != want {
				t.Errorf("rank %d has another model: %v", rank, err)
			}
		})
	}
	ranks.Wait()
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
