package pretrained_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gorgoseq/gorgoseq/pretrained"
	"github.com/gorgoseq/gorgoseq/translate"
)

func ExampleLoad() {
	model, err := pretrained.Load("t5-small", pretrained.Options{Int8: true})
	if err != nil {
		log.Fatal(err)
	}
	sources := []string{"translate English to German: The house is small."}
	results, err := model.Translate(context.Background(), sources, translate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(results[0].Text())
}
