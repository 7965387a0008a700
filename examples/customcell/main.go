// Customcell takes a cell that the library does not have, the one in package mgu, and checks it,
// trains an attention model with it, saves and loads the model, and decodes by beam search.
//
// With no flags it learns to write Roman numerals, in a few seconds. Given three files of words and
// their pronunciations, separated by a tab, it learns those instead:
//
//	go run ./examples/customcell -train train.tsv -dev dev.tsv -test test.tsv
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/gorgoseq/gorgoseq/examples/customcell/mgu"
	"github.com/gorgoseq/gorgoseq/rnn/rnntest"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
	"github.com/pkg/errors"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("customcell: ")
	train := flag.String("train", "", "`TSV` of words and pronunciations to learn from")
	dev := flag.String("dev", "", "`TSV` that picks the best epoch")
	test := flag.String("test", "", "`TSV` to score the model on")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; see -help", flag.Arg(0))
	}

	t, err := chooseTask(*train, *dev, *test)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	_, err = run(ctx, t, log.New(os.Stdout, "", 0))
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// run returns the word error rate on the task's test set.
func run(ctx context.Context, t task, out *log.Logger) (float64, error) {
	if err := rnntest.Check(mgu.Cell{Units: 4}, rnntest.Options{}); err != nil {
		return 0, err
	}
	out.Println("the cell's shapes, rows, gradients and masking are right")

	// Registering the cell made its name a setting like any other.
	settings := t.settings
	settings.Cell = "mgu"
	model, err := translate.Train(ctx, settings, t.train, t.dev, translate.TrainOptions{
		OnEpoch: func(report translate.EpochReport) error {
			epoch := report.Epochs[len(report.Epochs)-1]
			out.Printf("epoch %2d: loss %.3f, dev word error rate %.1f", epoch.Number, epoch.TrainLoss, epoch.DevScore)
			return nil
		},
	})
	if err != nil {
		return 0, err
	}

	loaded, err := saveAndLoad(model)
	if err != nil {
		return 0, err
	}
	return score(ctx, loaded, t.test, out)
}

// saveAndLoad takes a model through a file, which names the cell and its settings.
func saveAndLoad(model *translate.Model) (*translate.Model, error) {
	folder, err := os.MkdirTemp("", "customcell")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()

	path := filepath.Join(folder, "mgu.safetensors")
	if err := model.Save(path); err != nil {
		return nil, err
	}
	return translate.Load(path)
}

// score decodes by beam search, shows a few results, and returns the share, in percent, that are wrong.
func score(ctx context.Context, model *translate.Model, test *text.Corpus, out *log.Logger) (float64, error) {
	var sources, outputs, references []string
	for example := range test.All() {
		sources, references = append(sources, example.Source), append(references, text.Clean(example.Target))
	}
	results, err := model.Translate(ctx, sources, translate.Options{Beam: 5})
	if err != nil {
		return 0, err
	}
	for i, result := range results {
		if result.Err != nil {
			return 0, errors.Wrapf(result.Err, "test line %d", test.At(i).Line)
		}
		if i < 5 {
			out.Printf("%s → %s", sources[i], result.Text())
		}
		outputs = append(outputs, result.Text())
	}
	exact, err := text.ExactMatch(outputs, references)
	if err != nil {
		return 0, err
	}
	out.Printf("test word error rate: %.1f", 100-exact)
	return 100 - exact, nil
}
