// Architecture takes a network that the library does not have, the one in package convgru, through
// package translate: it trains, saves, loads, quantises and searches it. The task is to write
// dates such as "3 March 1999" as 1999-03-03, which takes a few seconds to learn.
package main

import (
	"context"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	_ "github.com/gorgoseq/gorgoseq/examples/architecture/convgru"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

func main() {
	log.SetFlags(0)
	dates := []string{"3 March 1999", "24 December 2026", "30 June 1950"}
	results, err := run(context.Background(), dates)
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		log.Printf("%s → %s", r.Input.Text, r.Text())
	}
}

func run(ctx context.Context, dates []string) ([]translate.Result, error) {
	pairs, err := randomDates(2000)
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "architecture")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	path := filepath.Join(folder, "dates.safetensors")

	settings := translate.Settings{Architecture: "convgru", Units: 48, Layers: 2, Epochs: 6, Rate: 0.01, Decay: "linear", ClipNorm: 1}
	if _, err := translate.Train(ctx, settings, pairs, nil, translate.TrainOptions{Path: path}); err != nil {
		return nil, err
	}
	model, err := translate.Load(path)
	if err != nil {
		return nil, err
	}
	if model, err = model.Quantize(); err != nil {
		return nil, err
	}
	return model.Translate(ctx, dates, translate.Options{Beam: 5})
}

func randomDates(count int) (*text.Corpus, error) {
	pairs, random := new(text.Corpus), rand.New(rand.NewPCG(1, 1))
	for range count {
		day := time.Date(1900, 1, 1+random.IntN(200*365), 0, 0, 0, 0, time.UTC)
		if err := pairs.Add(text.Example{Source: day.Format("2 January 2006"), Target: day.Format(time.DateOnly)}); err != nil {
			return nil, err
		}
	}
	return pairs, nil
}
