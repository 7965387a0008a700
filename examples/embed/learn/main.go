// Learn trains the model that the embed example carries, and saves it as int8.
package main

import (
	"context"
	"log"
	"os"
	"strconv"
	"strings"

	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: learn MODEL")
	}
	if err := learn(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func learn(ctx context.Context, path string) error {
	var pairs text.Corpus
	for n := 1; n < 4000; n++ {
		if err := pairs.Add(text.Example{Source: strconv.Itoa(n), Target: roman(n)}); err != nil {
			return err
		}
	}
	settings, err := translate.Preset("chars")
	if err != nil {
		return err
	}
	settings.Units, settings.Embedding, settings.Dropout = 48, 16, 0
	settings.Epochs, settings.Rate, settings.Decay = 12, 0.01, "linear"
	model, err := translate.Train(ctx, settings, &pairs, nil, translate.TrainOptions{})
	if err != nil {
		return err
	}
	if model, err = model.Quantize(); err != nil {
		return err
	}
	return model.Save(path)
}

func roman(n int) string {
	hundreds := strings.Split(",C,CC,CCC,CD,D,DC,DCC,DCCC,CM", ",")
	tens := strings.Split(",X,XX,XXX,XL,L,LX,LXX,LXXX,XC", ",")
	ones := strings.Split(",I,II,III,IV,V,VI,VII,VIII,IX", ",")
	return strings.Repeat("M", n/1000) + hundreds[n/100%10] + tens[n/10%10] + ones[n%10]
}
