package distill_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gorgoseq/gorgoseq/distill"
	"github.com/gorgoseq/gorgoseq/text"
	"github.com/gorgoseq/gorgoseq/translate"
)

func ExampleRun() {
	ctx := context.Background()
	teacher, err := translate.Load("t5.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	sources, err := text.ReadFile("mine.txt", text.Format{})
	if err != nil {
		log.Fatal(err)
	}
	student, report, err := distill.Run(ctx, translate.Ensemble{teacher}, sources, distill.Options{
		To:     "de",
		Adjust: func(s *translate.Settings) { s.Units = 256 },
		Train:  translate.TrainOptions{Path: "student.safetensors", Resume: true},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(student.Info().Languages)
	fmt.Print(report)
}
